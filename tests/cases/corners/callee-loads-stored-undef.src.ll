; EXPECT: incorrect
; WHY: With %y undef, @g loads undef: the source returns an even number, and the target any.
@m = global i8 0
define i8 @g() {
  %x = load i8, ptr @m
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @f(i8 %y) {
  store i8 %y, ptr @m
  %x = call i8 @g()
  ret i8 %x
}
