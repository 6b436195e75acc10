@g = global ptr null
declare void @w()
define void @f(ptr %p) #0 {
  store ptr %p, ptr @g, align 8
  call void @w()
  ret void
}
attributes #0 = { memory(readwrite, argmem: read) }
