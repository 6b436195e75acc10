; EXPECT: incorrect unknown
; WHY: If @g writes through the pointer in @slot, the target reads through %b what was written through the `noalias` %a.
@slot = external global ptr
declare void @g()
define internal i32 @h(ptr noalias %a, ptr %b) {
  store ptr %b, ptr @slot
  call void @g()
  %v = load i32, ptr %b
  ret i32 %v
}
define i32 @f(ptr noundef %p) {
  %r = call i32 @h(ptr %p, ptr %p)
  ret i32 %r }
