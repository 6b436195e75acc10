define i8 @g() {
  ret i8 2
}
define i8 @f(i1 noundef %c, ptr noundef %q) {
  %p = select i1 %c, ptr @g, ptr %q
  %r = call i8 %p()
  ret i8 %r
}
