; EXPECT: allowed
; WHY: `contract` licenses unfusing, and `fmuladd` is either fused or not.
define float @src(float noundef %x, float noundef %y, float noundef %z) {
  %r = call contract float @llvm.fma.f32(float %x, float %y, float %z)
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y, float noundef %z) {
  %r = call contract float @llvm.fmuladd.f32(float %x, float %y, float %z)
  ret float %r
}
