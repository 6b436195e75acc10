; EXPECT: incorrect
; WHY: The constrained `maxnum` "follows the IEEE-754-2008 semantics for maxNum", which gives a NaN for a signalling operand.
define float @src() strictfp {
  %r = call float @llvm.experimental.constrained.maxnum.f32(float 0x7FF4000000000000, float 1.0, metadata !"fpexcept.ignore") strictfp
  ret float %r
}
define float @tgt() strictfp {
  ret float 1.0
}
