; EXPECT: incorrect unknown unsupported
; WHY: The callee may read through the stored pointer before the write, and then sees poison.
declare void @w(ptr)
define void @f(ptr %p) {
  %s = alloca ptr, align 8
  store ptr %p, ptr %s, align 8
  call void @w(ptr %s)
  store i32 1, ptr %p, align 4
  ret void
}
