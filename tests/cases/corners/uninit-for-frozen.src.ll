; EXPECT: incorrect
; WHY: A local that is never written is undef, which does not refine a frozen value.
declare void @g(ptr) memory(none) nounwind willreturn
define internal void @e() {
  ret void
}
define i32 @f() {
  %s = alloca i32
  call void @e()
  call void @g(ptr %s)
  %r = freeze i32 poison
  ret i32 %r }
