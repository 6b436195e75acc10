define float @f(float noundef %x) "denormal-fp-math"="dynamic" "denormal-fp-math-f32"="dynamic" {
  %r = fadd float %x, %x
  ret float %r
}
