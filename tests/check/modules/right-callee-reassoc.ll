; EXPECT: allowed
define float @g(float %a, float %b, float %c) {
  %s = fadd reassoc nsz float %a, %b
  %r = fadd reassoc nsz float %s, %c
  ret float %r
}
define float @f(float %a, float %b, float %c) {
  %r = call float @g(float %a, float %b, float %c)
  ret float %r
}
; ---- becomes
define float @g(float %a, float %b, float %c) {
  %s = fadd reassoc nsz float %a, %c
  %r = fadd reassoc nsz float %s, %b
  ret float %r
}
define float @f(float %a, float %b, float %c) {
  %r = call float @g(float %a, float %b, float %c)
  ret float %r
}
