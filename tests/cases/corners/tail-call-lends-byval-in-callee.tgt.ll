declare void @u(ptr)
define internal void @g(ptr byval(i32) %p) {
  tail call void @u(ptr %p)
  ret void
}
define void @f(ptr %p) {
  call void @g(ptr byval(i32) %p)
  ret void
}
