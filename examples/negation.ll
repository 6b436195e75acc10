; Is a subtraction from -0.0 the same as a negation?

define float @src_to_fneg(float %x) {
  %r = fsub float -0.0, %x
  ret float %r
}

define float @tgt_to_fneg(float %x) {
  %r = fneg float %x
  ret float %r
}

define float @src_to_fsub(float %x) {
  %r = fneg float %x
  ret float %r
}

define float @tgt_to_fsub(float %x) {
  %r = fsub float -0.0, %x
  ret float %r
}
