define float @f(i1 %c) {
  %r = select i1 %c, float 0x7FF8000000000000, float 0xFFF8000000000000
  ret float %r }
