declare float @g(float)
define float @f(float noundef %x) "denormal-fp-math"="preserve-sign" {
  %r = call float @g(float %x)
  ret float %r
}
