declare void @g(ptr)

define i32 @f(ptr dereferenceable(4) %p) {
  %v = load i32, ptr %p
  call void @g(ptr %p)
  ret i32 %v
}
