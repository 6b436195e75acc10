; EXPECT: incorrect
; WHY: `tail` promises that the callee accesses none of its caller's allocas, and it is given one.
; OPTIONS: --disable-undef-input
declare void @h(ptr)
define void @g() {
  %a = alloca i32
  store i32 1, ptr %a
  call void @h(ptr %a)
  ret void
}
define void @f() {
  call void @g()
  ret void
}
