declare void @g(ptr)
define internal i32 @h(ptr noalias %a, ptr %b) {
  %s = alloca ptr
  store ptr %a, ptr %s
  call void @g(ptr %s)
  %v = load i32, ptr %b
  ret i32 %v
}
define i32 @f(ptr noundef %p) {
  %r = call i32 @h(ptr %p, ptr %p)
  ret i32 %r }
