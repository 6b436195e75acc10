; EXPECT: incorrect
; WHY: `tail` implies that the callee does not access "byval arguments from the caller".
declare void @u(ptr)
define internal void @g(ptr byval(i32) %p) {
  call void @u(ptr %p)
  ret void
}
define void @f(ptr %p) {
  call void @g(ptr byval(i32) %p)
  ret void
}
