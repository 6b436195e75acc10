; EXPECT: incorrect unknown
; WHY: The callee may return another pointer.
declare ptr @g(ptr)
define void @f(ptr noundef %p) {
  %r = call ptr @g(ptr %p)
  ret void
}
