define i32 @g(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @f(ptr %p) {
  %r = call i32 @g(ptr %p, ptr %p)
  ret i32 %r
}
