; EXPECT: incorrect unknown unsupported
; WHY: LangRef: memcpy carries the external state of a pointer in the copied bytes, and loads and stores of another type may drop it.
target datalayout = "pe1:64:64"
define void @src(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 8, i1 false)
  ret void
}
define void @tgt(ptr %p, ptr %q) {
  %a = load <8 x i8>, ptr %p, align 1
  store <8 x i8> %a, ptr %q, align 1
  ret void
}
