; EXPECT: correct allowed unknown unsupported
; WHY: A maximum over a vector has no order, and so neither have its flushes.
define float @src(<3 x float> noundef %x) "denormal-fp-math"="positive-zero,ieee" {
  %r = call  float @llvm.vector.reduce.fmax.v3f32(<3 x float> %x)
  ret float %r
}
define float @tgt(<3 x float> noundef %x) "denormal-fp-math"="positive-zero,ieee" {
  %s = shufflevector <3 x float> %x, <3 x float> poison, <3 x i32> <i32 2, i32 1, i32 0>
  %r = call  float @llvm.vector.reduce.fmax.v3f32(<3 x float> %s)
  ret float %r
}
