; EXPECT: correct unknown
; WHY: The attribute only defines more.
declare void @g(ptr)
define i8 @f(ptr %p, ptr %q) {
  call void @g(ptr %p)
  %v = load i8, ptr %q
  ret i8 %v
}
