define float @f(float noundef %x, float noundef %y) {
  %r = fadd float %x, %y
  ret float %r
}
