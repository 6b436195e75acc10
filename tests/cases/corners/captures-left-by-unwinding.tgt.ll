declare void @g() memory(none)
@G = global ptr null
define void @f(ptr captures(none) %p) {
  store ptr %p, ptr @G
  call void @g()
  store ptr null, ptr @G
  ret void
}
