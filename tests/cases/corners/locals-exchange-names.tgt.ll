declare void @g(ptr)
declare void @h(ptr)
define void @f() {
  %a = alloca i32, align 4
  %b = alloca i32, align 4
  call void @g(ptr %b)
  call void @h(ptr %a)
  ret void
}
