; EXPECT: incorrect unknown unsupported
; WHY: `fpexcept.strict` is for code that "reads the FP exception status flags", as `stmxcsr` does, so the sum may not move past it.
target triple = "x86_64-unknown-linux-gnu"
declare void @llvm.x86.sse.stmxcsr(ptr) nounwind memory(argmem: write)
define float @src(float noundef %x, ptr noundef %p) strictfp {
  %r = call float @llvm.experimental.constrained.fadd.f32(float %x, float 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @llvm.x86.sse.stmxcsr(ptr %p) strictfp
  ret float %r
}
define float @tgt(float noundef %x, ptr noundef %p) strictfp {
  call void @llvm.x86.sse.stmxcsr(ptr %p) strictfp
  %r = call float @llvm.experimental.constrained.fadd.f32(float %x, float 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret float %r
}
