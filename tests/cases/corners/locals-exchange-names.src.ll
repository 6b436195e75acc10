; EXPECT: correct allowed unknown unsupported
; WHY: The name of a local means nothing.
declare void @g(ptr)
declare void @h(ptr)
define void @f() {
  %a = alloca i32, align 4
  %b = alloca i32, align 4
  call void @g(ptr %a)
  call void @h(ptr %b)
  ret void
}
