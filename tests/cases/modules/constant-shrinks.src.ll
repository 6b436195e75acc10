; EXPECT: incorrect unknown unsupported
; WHY: The callee may read the elements that the constant has lost.
; OPTIONS: --disable-undef-input --timeout 1
@c = constant [4 x i32] zeroinitializer
declare void @h(ptr)
define void @f() {
  call void @h(ptr @c)
  ret void
}
