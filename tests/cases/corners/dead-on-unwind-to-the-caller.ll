; EXPECT: incorrect unknown unsupported
; WHY: LangRef. If @t unwinds, the caller sees 1 at %p after the source and poison after the target.
declare void @t() memory(none)
define void @g(ptr dead_on_unwind %p) {
  store i32 1, ptr %p
  call void @t()
  ret void
}
define void @src(ptr %p) {
  store i32 1, ptr %p
  call void @t()
  call void @g(ptr %p)
  ret void
}
define void @tgt(ptr %p) {
  call void @g(ptr %p)
  call void @t()
  ret void
}
