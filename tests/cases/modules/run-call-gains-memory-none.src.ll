; EXPECT: incorrect
; WHY: The callee writes through its argument, which the call's new `memory(none)` rules out.
; OPTIONS: --disable-undef-input
define void @g(ptr %p) {
  store i32 1, ptr %p
  ret void
}
define i32 @f() {
  %a = alloca i32
  call void @g(ptr %a) 
  %r = load i32, ptr %a
  ret i32 %r
}
