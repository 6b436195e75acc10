; EXPECT: correct allowed unknown
; WHY: LangRef: with reassoc the operands may be grouped otherwise, and the target gives the value of such a grouping.

define float @src(float noundef %x) {
  %a = fmul reassoc nsz float %x, 0.25
  %r = fmul reassoc nsz float %a, 0x7FF0000000000000
  ret float %r
}
define float @tgt(float noundef %x) {
  %r = fmul reassoc nsz float %x, 0x7FF0000000000000
  ret float %r
}
