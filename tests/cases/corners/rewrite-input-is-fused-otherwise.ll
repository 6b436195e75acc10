; EXPECT: incorrect unknown unsupported
; WHY: The source stores the value that it sums. The target stores the fused one, and may sum the other.
define float @src(float noundef %x, float noundef %y, float noundef %z, float noundef %w, ptr noundef %p) {
  %c = call float @llvm.fmuladd.f32(float %x, float %y, float %z)
  store float %c, ptr %p
  %m = fadd reassoc float %c, %z
  %r = fadd reassoc float %m, %w
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y, float noundef %z, float noundef %w, ptr noundef %p) {
  %e = call float @llvm.fma.f32(float %x, float %y, float %z)
  store float %e, ptr %p
  %c = call float @llvm.fmuladd.f32(float %x, float %y, float %z)
  %m = fadd reassoc float %w, %z
  %r = fadd reassoc float %m, %c
  ret float %r
}
