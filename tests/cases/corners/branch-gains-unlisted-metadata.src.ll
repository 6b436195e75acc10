; EXPECT: unknown
; WHY: Metadata that is not in the catalogue may be a promise.
define i8 @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  ret i8 0
b:
  ret i8 1
}
!0 = !{}
