; EXPECT: incorrect unknown unsupported
; WHY: LangRef: memory written through a dead_on_return pointer is poison on return. writable is such a write. If @g does nothing, the source returns 7, the target poison.
declare void @g(ptr dead_on_return)
define i32 @src() {
  %p = alloca i32
  store i32 7, ptr %p
  call void @g(ptr %p)
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt() {
  %p = alloca i32
  store i32 7, ptr %p
  call void @g(ptr writable dereferenceable(4) %p)
  %v = load i32, ptr %p
  ret i32 %v
}
