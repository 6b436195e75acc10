; EXPECT: incorrect
; WHY: With %x undef the target may divide by zero. The first udiv only makes a poison %x undefined.
define i8 @f(i8 %x) {
  %o = or i8 %x, 1
  %np = udiv i8 1, %o
  ret i8 0
}
