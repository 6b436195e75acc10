declare void @ext(ptr)
declare void @use(ptr)
define void @f(ptr dereferenceable_or_null(4) %q, ptr noundef %p) {
  %v = load i32, ptr %p
  call void @ext(ptr %p)
  call void @use(ptr dereferenceable(4) %p)
  ret void
}
