; EXPECT: correct
; WHY: The source has the same plain operation.
define float @src(float noundef %x) strictfp {
  %r = call float @llvm.exp10.f32(float %x) strictfp
  %u = add i8 1, 1
  ret float %r
}
define float @tgt(float noundef %x) strictfp {
  %r = call float @llvm.exp10.f32(float %x) strictfp
  ret float %r
}
