; EXPECT: correct allowed unknown unsupported
; WHY: What the callee writes through a `noalias` parameter is not accessed through another pointer.
declare void @g(ptr captures(none)) #0
define i32 @f(ptr noalias %p, ptr %q) {
  store i32 1, ptr %q, align 4
  call void @g(ptr %p)
  %b = load i32, ptr %q, align 4
  ret i32 %b
}
attributes #0 = { memory(argmem: readwrite) }
