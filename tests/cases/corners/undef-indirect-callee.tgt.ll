@t = constant ptr @g
define i8 @g(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}
define i8 @f(i8 %x) {
  %p = load ptr, ptr @t
  %r = call i8 %p(i8 %x)
  ret i8 %r
}
