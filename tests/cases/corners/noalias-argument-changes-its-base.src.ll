; EXPECT: incorrect unknown
; WHY: If @w writes through its argument, the target reads through %q what was written through the `noalias` %a.
declare void @w(ptr)
define i8 @f(ptr noundef %p) {
  %r = call i8 @g(ptr %p, ptr %p)
  ret i8 %r
}
define i8 @g(ptr noalias %a, ptr %q) {
  call void @w(ptr %q)
  %r = load i8, ptr %q
  ret i8 %r
}
