; Adding zero changes nothing. Or does it?

define float @src(float %x) {
  %sum = fadd float %x, 0.0
  ret float %sum
}

define float @tgt(float %x) {
  ret float %x
}
