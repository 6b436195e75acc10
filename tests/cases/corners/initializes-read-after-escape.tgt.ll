declare void @w(ptr)
define void @f(ptr initializes((0, 4)) %p) {
  %s = alloca ptr, align 8
  store ptr %p, ptr %s, align 8
  call void @w(ptr %s)
  store i32 1, ptr %p, align 4
  ret void
}
