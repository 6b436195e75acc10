define float @g(float %x) "denormal-fp-math"="dynamic,dynamic" {
  %r = fadd float %x, %x
  ret float %r
}
define float @f(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = call float @g(float %x)
  ret float %r
}
