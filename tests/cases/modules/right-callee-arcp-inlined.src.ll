; EXPECT: allowed
; WHY: The callee's `arcp` licenses the reciprocal in its inlined copy.
; OPTIONS: --disable-undef-input
define float @g(float %a) {
  %r = fdiv arcp float %a, 3.0
  ret float %r
}
define float @f(float %a) {
  %r = call float @g(float %a)
  ret float %r
}
