; EXPECT: correct unknown
; WHY: A `speculatable` function's undefined behaviour "may be observed even if the call site is dead code".
define internal i8 @g(i8 %x) speculatable memory(none) nounwind willreturn {
  %r = udiv i8 1, %x
  ret i8 %r
}
define i8 @f(i1 noundef %c, i8 noundef %x) {
e:
  br i1 %c, label %a, label %b
a:
  %r = call i8 @g(i8 %x)
  ret i8 %r
b:
  ret i8 0
}
