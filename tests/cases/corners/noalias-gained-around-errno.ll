; EXPECT: incorrect unknown unsupported
; WHY: LangRef: with %p = &errno, the function reads through %p what the call writes by another pointer, so the new noalias is UB.
declare void @e() memory(errnomem: write)
define i32 @src(ptr %p) {
  %v = load i32, ptr %p
  call void @e()
  ret i32 %v
}
define i32 @tgt(ptr noalias %p) {
  %v = load i32, ptr %p
  call void @e()
  ret i32 %v
}
