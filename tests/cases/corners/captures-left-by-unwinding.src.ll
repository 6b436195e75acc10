; EXPECT: incorrect unknown
; WHY: The caller can read the stored pointer if the callee unwinds.
declare void @g() memory(none)
@G = global ptr null
define void @f(ptr %p) {
  store ptr %p, ptr @G
  call void @g()
  store ptr null, ptr @G
  ret void
}
