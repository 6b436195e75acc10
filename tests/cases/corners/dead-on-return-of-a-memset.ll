; EXPECT: incorrect unknown unsupported
; WHY: LangRef: memory written through a dead_on_return pointer is poison on return. The source returns 0, the target poison.

define i32 @src() {
  %p = alloca i32
  call void @llvm.memset.p0.i64(ptr dead_on_return %p, i8 0, i64 4, i1 0)
  ret i32 0
}
define i32 @tgt() {
  %p = alloca i32
  call void @llvm.memset.p0.i64(ptr dead_on_return %p, i8 0, i64 4, i1 0)
  %v = load i32, ptr %p
  ret i32 %v
}
