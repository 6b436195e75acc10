; EXPECT: correct allowed unknown unsupported
; WHY: Poison allows any value, however it is computed.
define float @src(float %x) {
  ret float poison
}

define float @tgt(float %x) {
  %r = fadd reassoc float %x, %x
  ret float %r
}
