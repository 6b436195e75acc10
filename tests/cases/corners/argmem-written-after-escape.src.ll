; EXPECT: incorrect unknown unsupported
; WHY: The callee may write through the stored pointer, which is based on an argument.
@g = global ptr null
declare void @w()
define void @f(ptr %p) {
  store ptr %p, ptr @g, align 8
  call void @w()
  ret void
}
