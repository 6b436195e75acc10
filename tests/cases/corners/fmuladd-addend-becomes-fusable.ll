; EXPECT: incorrect
; WHY: The target may later become fma(z, w, x * y), though the source must round z * w.
define float @src(float noundef %x, float noundef %y, float noundef %z, float noundef %w) {
  %q = fmul contract float %z, %w
  %r = call float @llvm.fmuladd.f32(float %x, float %y, float %q)
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y, float noundef %z, float noundef %w) {
  %q = fmul contract float %z, %w
  %m = fmul contract float %x, %y
  %r = fadd contract float %m, %q
  ret float %r
}
