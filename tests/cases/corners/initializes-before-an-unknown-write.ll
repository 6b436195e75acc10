; EXPECT: incorrect unknown unsupported
; WHY: LangRef: the callee may make the first write atomic or volatile.
declare void @h(ptr writeonly captures(none))
define void @src(ptr %p) {
  call void @h(ptr %p)
  store i32 1, ptr %p
  ret void
}
define void @tgt(ptr initializes((0,4)) %p) {
  call void @h(ptr %p)
  store i32 1, ptr %p
  ret void
}
