declare void @g(ptr dereferenceable(4))

define void @f(ptr %p) {
  call void @g(ptr %p)
  %v = load i32, ptr %p, align 1
  ret void
}
