define i8 @g(i8 %x) {
  ret i8 %x
}
define i8 @f(i8 %y) {
  %x = call i8 @g(i8 %y)
  %r = add i8 %x, %x
  ret i8 %r
}
