; EXPECT: incorrect
; WHY: With %x undef the source returns an even number, and the target any.
@t = constant ptr @g
define i8 @g(i8 %x) {
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @f(i8 %x) {
  %p = load ptr, ptr @t
  %r = call i8 %p(i8 %x)
  ret i8 %r
}
