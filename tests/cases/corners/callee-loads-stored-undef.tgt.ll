@m = global i8 0
define i8 @g() {
  %x = load i8, ptr @m
  %r = add i8 %x, %x
  ret i8 %r
}
define i8 @f(i8 %y) {
  store i8 %y, ptr @m
  %x = call i8 @g()
  ret i8 %x
}
