; EXPECT: incorrect unknown unsupported
; WHY: LangRef: memory written through a dead_on_return parameter is poison once the callee returns. The source leaves 1 there, the target poison.
define void @f(ptr dead_on_return %p) {
  store i32 1, ptr %p
  ret void
}
define void @src(ptr %p) {
  call void @f(ptr %p)
  store i32 1, ptr %p
  ret void
}
define void @tgt(ptr %p) {
  call void @f(ptr %p)
  ret void
}
