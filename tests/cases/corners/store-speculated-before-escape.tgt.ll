declare void @g(ptr)
define void @f(i32 %x, i1 noundef %c) {
  %a = alloca i32, align 4
  %v = load i32, ptr %a, align 4
  %s = select i1 %c, i32 %x, i32 %v
  store i32 %s, ptr %a, align 4
  call void @g(ptr %a)
  ret void
}
