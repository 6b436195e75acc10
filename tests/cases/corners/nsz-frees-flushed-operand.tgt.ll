define float @f() "denormal-fp-math"="preserve-sign" {
  %r = fdiv nsz float 1.0, 0.0
  ret float %r
}
