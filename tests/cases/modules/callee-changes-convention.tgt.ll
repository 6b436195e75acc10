define fastcc float @g(float %x) {
  %y = fneg float %x
  ret float %y
}
define float @f(float %x) {
  %y = call float @g(float %x)
  ret float %y
}
