; EXPECT: incorrect
; WHY: For a NaN x the product may have either sign, so the target may add -1 where the source adds 1.
define float @src(float noundef %x, float noundef %z, float noundef %w) {
  %a = select i1 true, float %x, float %x
  %b = call float @llvm.copysign.f32(float 1.0, float %a)
  %m = fadd reassoc float %b, %z
  %r = fadd reassoc float %m, %w
  ret float %r
}

define float @tgt(float noundef %x, float noundef %z, float noundef %w) {
  %a = fmul float %x, 1.0
  %b = call float @llvm.copysign.f32(float 1.0, float %a)
  %m = fadd reassoc float %w, %z
  %r = fadd reassoc float %m, %b
  ret float %r
}
