; EXPECT: incorrect unknown unsupported
; WHY: Rounding upward, the source rounds the negated result down and the target up, fused or not.
define float @src(float noundef %x, float noundef %y, float noundef %z) strictfp {
  %a = call contract float @llvm.experimental.constrained.fmul.f32(float %x, float %y, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  %b = call contract nsz float @llvm.experimental.constrained.fadd.f32(float %a, float %z, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  %r = fneg float %b
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y, float noundef %z) strictfp {
  %a = fneg float %x
  %b = fneg float %z
  %r = call contract float @llvm.experimental.constrained.fma.f32(float %a, float %y, float %b, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret float %r
}
