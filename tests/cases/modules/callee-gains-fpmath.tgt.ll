define float @g(float %a, float %b) {
  %r = fdiv float %a, %b, !fpmath !0
  ret float %r
}
define float @f(float %a, float %b) {
  %r = call float @g(float %a, float %b)
  ret float %r
}
!0 = !{float 2.5}
