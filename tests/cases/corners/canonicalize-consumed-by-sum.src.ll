; EXPECT: correct unknown
; WHY: It may be optimized away if "the result is consumed only by (or fused with) other floating-point operations".
define float @f(float noundef %x, float noundef %y) {
  %c = call float @llvm.canonicalize.f32(float %x)
  %r = fadd float %c, %y
  ret float %r
}
