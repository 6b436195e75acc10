; EXPECT: incorrect unknown
; WHY: LangRef: the result is NaN, with any sign and the usual choice of payloads. llfp returns the one lane bit for bit.

define float @src(<1 x float> noundef %v) {
  %r = extractelement <1 x float> %v, i32 0
  ret float %r
}
define float @tgt(<1 x float> noundef %v) {
  %r = call float @llvm.vector.reduce.fmaximum.v1f32(<1 x float> %v)
  ret float %r
}
