declare void @g(ptr) memory(none) nounwind willreturn
define internal void @e() {
  ret void
}
define i32 @f() {
  %s = alloca i32
  call void @e()
  call void @g(ptr %s)
  %r = load i32, ptr %s
  ret i32 %r }
