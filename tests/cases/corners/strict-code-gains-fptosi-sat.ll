; EXPECT: incorrect unknown unsupported
; WHY: Strict code may not gain a plain operation that may raise, since nothing keeps it in place.
define float @src(float noundef %x) strictfp {
  %r = call  float @llvm.experimental.constrained.fadd(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret float %r
}
define float @tgt(float noundef %x) strictfp {
  %r = call  float @llvm.experimental.constrained.fadd(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %u = call i32 @llvm.fptosi.sat.i32.f32(float %x) strictfp
  ret float %r
}
