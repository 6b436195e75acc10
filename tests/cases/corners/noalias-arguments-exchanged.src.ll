; EXPECT: incorrect unknown
; WHY: If @w writes at 8 bytes from its second argument, only the target writes there through both %a and %b.
declare void @w(ptr, ptr)
define internal void @h(ptr noalias %a, ptr %b) {
  call void @w(ptr %a, ptr %b)
  %q = getelementptr i8, ptr %b, i64 8
  store i8 0, ptr %q
  ret void
}
define void @f(ptr noundef %p) {
  call void @h(ptr %p, ptr %p)
  ret void }
