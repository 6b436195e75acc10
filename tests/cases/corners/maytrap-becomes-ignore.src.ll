; EXPECT: incorrect unknown
; WHY: "FP operations may be speculatively executed in this case whereas they must not be for either of the other possible values".
define float @f(float noundef %x) strictfp {
  %r = call float @llvm.experimental.constrained.fadd.f32(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.maytrap") strictfp
  ret float %r
}
