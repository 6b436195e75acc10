; EXPECT: incorrect
; WHY: If @release frees %p and @quit never returns, only the target reads freed memory.
declare void @release(ptr)
declare void @quit() nofree
declare ptr @id(ptr)
define void @f(ptr noundef %p) {
  %a = load i32, ptr %p
  call void @release(ptr %p)
  call void @quit()
  %r = call dereferenceable(4) ptr @id(ptr returned %p)
  ret void }
