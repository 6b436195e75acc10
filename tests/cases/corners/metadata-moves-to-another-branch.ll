; EXPECT: unknown
; WHY: Metadata that is not in the catalogue may be a promise about the branch that has it.
define i8 @src(i1 noundef %c, i1 noundef %d) {
  br i1 %c, label %a, label %b, !always.taken !0
a:
  br i1 %d, label %e, label %b
e:
  ret i8 0
b:
  ret i8 1
}
define i8 @tgt(i1 noundef %c, i1 noundef %d) {
  br i1 %c, label %a, label %b
a:
  br i1 %d, label %e, label %b, !always.taken !0
e:
  ret i8 0
b:
  ret i8 1
}
!0 = !{}
