; EXPECT: correct allowed unknown
; WHY: LangRef: with reassoc the operands may be grouped otherwise, and the target gives the value of such a grouping.

define float @src() {
  %a = fmul reassoc float 0x4630000000000000, 0x4630000000000000
  %r = fmul reassoc float %a, 0.0
  ret float %r
}
define float @tgt() {
  %a = fmul reassoc float 0x4630000000000000, 0.0
  %r = fmul reassoc float 0x4630000000000000, %a
  ret float %r
}
