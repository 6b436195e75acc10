; EXPECT: incorrect unknown unsupported
; WHY: Under `"denormal-fp-math"="preserve-sign"` the target's instruction may flush a subnormal, and under the source's `ieee` it may not.
target triple = "aarch64-unknown-linux-gnu"
declare float @llvm.aarch64.neon.fmulx.f32(float, float) memory(none) nounwind willreturn
define float @src(float noundef %x, float noundef %y) {
  %r = call float @llvm.aarch64.neon.fmulx.f32(float %x, float %y)
  ret float %r
}
define float @tgt(float noundef %x, float noundef %y) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = call float @llvm.aarch64.neon.fmulx.f32(float %x, float %y)
  ret float %r
}
