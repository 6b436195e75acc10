; EXPECT: incorrect unknown unsupported
; WHY: LangRef: @f leaves poison behind its dead_on_return parameter. Only the target shows it, to a load through an alias or to a later callee.
declare void @u(ptr)
define void @f(ptr dead_on_return %p) {
  store i32 1, ptr %p
  ret void
}
define void @src(ptr %p) {
  call void @f(ptr %p)
  store i32 1, ptr %p
  call void @u(ptr %p)
  ret void
}
define void @tgt(ptr %p) {
  call void @f(ptr %p)
  call void @u(ptr %p)
  ret void
}
