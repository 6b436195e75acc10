; EXPECT: correct allowed unknown
; WHY: LangRef: with reassoc the operands may be grouped otherwise, and the target gives the value of such a grouping.

define float @src() {
  %r = call reassoc float @llvm.vector.reduce.fmul.v2f32(float 0x39B0000000000000, <2 x float> <float 0x4630000000000000, float 0x4630000000000000>)
  ret float %r
}
define float @tgt() {
  ret float 0x7FF0000000000000
}
