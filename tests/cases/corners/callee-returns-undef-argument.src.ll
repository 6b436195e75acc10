; EXPECT: incorrect
; WHY: With %y undef, the defined @g returns undef: the source returns an even number, and the target any.
define i8 @g(i8 %x) {
  ret i8 %x
}
define i8 @f(i8 %y) {
  %x = call i8 @g(i8 %y)
  %r = mul i8 %x, 2
  ret i8 %r
}
