; EXPECT: incorrect
; WHY: The first callee may free the object, so the earlier load does not show it dereferenceable at the second call.
; OPTIONS: --disable-undef-input
declare void @ext(ptr)
declare void @use(ptr)
define void @f(ptr dereferenceable_or_null(4) %q, ptr noundef %p) {
  %v = load i32, ptr %p
  call void @ext(ptr %p)
  call void @use(ptr  %p)
  ret void
}
