; EXPECT: incorrect unknown unsupported
; WHY: `llvm.memcpy.inline` "guarantees that no external functions are called", and `llvm.memcpy` does not.
define void @src(ptr noundef %p, ptr noundef %q) {
  call void @llvm.memcpy.inline.p0.p0.i64(ptr %p, ptr %q, i64 256, i1 false)
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 256, i1 false)
  ret void
}
