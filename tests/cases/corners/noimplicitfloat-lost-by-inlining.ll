; EXPECT: incorrect unknown
; WHY: LangRef, noimplicitfloat: the fill may use no floating-point register in the source, and may in the target.
define void @h(ptr %p) noimplicitfloat {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 32, i1 false)
  ret void
}
define void @src(ptr %p) {
  call void @h(ptr %p)
  ret void
}
define void @tgt(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 32, i1 false)
  ret void
}
