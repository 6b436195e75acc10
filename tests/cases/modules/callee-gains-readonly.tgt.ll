define void @g(ptr readonly %p) {
  store i32 1, ptr %p
  ret void
}
define void @f(ptr %p) {
  call void @g(ptr %p)
  ret void
}
