define void @g(ptr %p) {
  store i32 1, ptr %p
  ret void
}
define i32 @f() {
  %a = alloca i32
  call void @g(ptr %a) memory(none)
  %r = load i32, ptr %a
  ret i32 %r
}
