define float @g(float %a, float %b, float %c) {
  %s = fadd reassoc nsz float %a, %c
  %r = fadd reassoc nsz float %s, %b
  ret float %r
}
define float @f(float %a, float %b, float %c) {
  %r = call float @g(float %a, float %b, float %c)
  ret float %r
}
