; EXPECT: incorrect
; WHY: The new `tail` call in @g reads a byval argument of its caller, which LangRef rules out.
define i8 @h(ptr %p) {
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @g(ptr byval(i8) %p) {
  %v =  call i8 @h(ptr %p)
  ret i8 %v
}
define i8 @f(ptr noundef %p) {
  %v = call i8 @g(ptr byval(i8) %p)
  ret i8 %v
}
