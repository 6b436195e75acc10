; EXPECT: correct
; WHY: Both attributes give `float` the mode of the environment.
define float @f(float noundef %x) "denormal-fp-math"="dynamic" {
  %r = fadd float %x, %x
  ret float %r
}
