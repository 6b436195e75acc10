; EXPECT: incorrect
; WHY: the sum is not used, but its exceptions show, and fusing it with the product would change them.
define void @src(float noundef %x, float noundef %y) strictfp {
  %p = call contract float @llvm.experimental.constrained.fmul.f32(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %s = call float @llvm.experimental.constrained.fadd.f32(float %p, float %y, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret void
}
define void @tgt(float noundef %x, float noundef %y) strictfp {
  %p = call contract float @llvm.experimental.constrained.fmul.f32(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %s = call contract float @llvm.experimental.constrained.fadd.f32(float %p, float %y, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret void
}
