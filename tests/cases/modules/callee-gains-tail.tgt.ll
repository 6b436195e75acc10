declare void @h(ptr)
define void @g() {
  %a = alloca i32
  store i32 1, ptr %a
  tail call void @h(ptr %a)
  ret void
}
define void @f() {
  call void @g()
  ret void
}
