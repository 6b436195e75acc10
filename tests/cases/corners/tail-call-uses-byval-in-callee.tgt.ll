define i8 @h(ptr %p) {
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @g(ptr byval(i8) %p) {
  %v = tail call i8 @h(ptr %p)
  ret i8 %v
}
define i8 @f(ptr noundef %p) {
  %v = call i8 @g(ptr byval(i8) %p)
  ret i8 %v
}
