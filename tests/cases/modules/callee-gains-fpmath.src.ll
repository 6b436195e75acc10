; EXPECT: incorrect
; WHY: `!fpmath` lets the callee's quotient be less accurate than the source's.
; OPTIONS: --disable-undef-input
define float @g(float %a, float %b) {
  %r = fdiv float %a, %b
  ret float %r
}
define float @f(float %a, float %b) {
  %r = call float @g(float %a, float %b)
  ret float %r
}
