; May a multiplication by 1.0 be removed, or inserted?

define float @src_remove(float %x) {
  %r = fmul float %x, 1.0
  ret float %r
}

define float @tgt_remove(float %x) {
  ret float %x
}

define float @src_insert(float %x) {
  ret float %x
}

define float @tgt_insert(float %x) {
  %r = fmul float %x, 1.0
  ret float %r
}
