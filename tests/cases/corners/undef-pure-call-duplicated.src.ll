; EXPECT: incorrect
; WHY: With %x undef and an @g that freezes its argument, the source returns 0 and the target anything.
declare i8 @g(i8) memory(none) nounwind willreturn
define i8 @f(i8 %x) {
  %o = or i8 %x, 1
  %np = udiv i8 1, %o
  %a = call i8 @g(i8 %x)
  %r = sub i8 %a, %a
  ret i8 %r
}
