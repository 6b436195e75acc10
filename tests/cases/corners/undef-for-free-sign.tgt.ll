define float @f(float %x, float noundef %y) {
  %c = fcmp oeq float %x, 0.0
  ret float %x }
