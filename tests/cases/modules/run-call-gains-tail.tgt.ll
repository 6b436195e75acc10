define i32 @g(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @f() {
  %a = alloca i32
  store i32 1, ptr %a
  %r = tail call i32 @g(ptr %a)
  ret i32 %r
}
