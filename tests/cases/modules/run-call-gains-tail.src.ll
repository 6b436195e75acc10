; EXPECT: incorrect
; WHY: `tail` promises that the callee accesses none of its caller's allocas, and it reads one.
; OPTIONS: --disable-undef-input
define i32 @g(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @f() {
  %a = alloca i32
  store i32 1, ptr %a
  %r =  call i32 @g(ptr %a)
  ret i32 %r
}
