; EXPECT: allowed
; WHY: The callee's `reassoc` and `nsz` license regrouping its sum.
; OPTIONS: --disable-undef-input
define float @g(float %a, float %b, float %c) {
  %s = fadd reassoc nsz float %a, %b
  %r = fadd reassoc nsz float %s, %c
  ret float %r
}
define float @f(float %a, float %b, float %c) {
  %r = call float @g(float %a, float %b, float %c)
  ret float %r
}
