; EXPECT: incorrect
; WHY: With %x undef and %c false the target may divide -128 by -1. The udiv only makes a poison %x undefined.
define i8 @f(i8 %x, i1 noundef %c) {
  %o = or i8 %x, 1
  %np = udiv i8 1, %o
  br i1 %c, label %t, label %e
t:
  %q = sdiv i8 %x, %o
  ret i8 %q
e:
  ret i8 0
}
