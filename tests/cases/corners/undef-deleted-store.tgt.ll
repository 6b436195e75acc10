define i8 @f(i8 %x) {
  %m = alloca i8
  %a = add i8 %x, %x
  %b = mul i8 %x, 2
  store i8 %a, ptr %m
  %r = load i8, ptr %m
  ret i8 %r
}
