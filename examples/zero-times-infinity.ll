; 0 * inf is a NaN, not an infinity. Does it violate ninf?

define float @src_to_poison() {
  %r = fmul ninf float 0.0, 0x7FF0000000000000
  ret float %r
}

define float @tgt_to_poison() {
  ret float poison
}

define float @src_to_nan() {
  %r = fmul ninf float 0.0, 0x7FF0000000000000
  ret float %r
}

define float @tgt_to_nan() {
  ret float 0x7FF8000000000000
}

; A product with zero is never infinite. May it be given ninf?
define float @src_infer(float %x) {
  %r = fmul float 0.0, %x
  ret float %r
}

define float @tgt_infer(float %x) {
  %r = fmul ninf float 0.0, %x
  ret float %r
}
