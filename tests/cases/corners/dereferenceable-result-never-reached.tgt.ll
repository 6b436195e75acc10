declare void @release(ptr)
declare void @quit() nofree
declare ptr @id(ptr)
define void @f(ptr noundef %p) {
  %a = load i32, ptr %p
  call void @release(ptr %p)
  %b = load i32, ptr %p
  call void @quit()
  %r = call dereferenceable(4) ptr @id(ptr returned %p)
  ret void }
