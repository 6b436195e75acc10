declare void @g(ptr captures(none)) #0
define i32 @f(ptr noalias %p, ptr %q) {
  store i32 1, ptr %q, align 4
  call void @g(ptr %p)
  ret i32 1
}
attributes #0 = { memory(argmem: readwrite) }
