; EXPECT: incorrect
; WHY: With %x undef the source returns an even number, and the target any.
define i8 @f(i8 %x) {
  %m = alloca i8
  %a = add i8 %x, %x
  %b = mul i8 %x, 2
  store i8 %a, ptr %m
  store i8 %b, ptr %m
  %r = load i8, ptr %m
  ret i8 %r
}
