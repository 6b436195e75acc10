define float @g(float %a) {
  %r = fdiv arcp float %a, 3.0
  ret float %r
}
define float @f(float %a) {
  %r = fmul arcp float %a, 0x3FD5555560000000
  ret float %r
}
