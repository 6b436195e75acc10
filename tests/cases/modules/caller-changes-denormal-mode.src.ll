; EXPECT: incorrect
; WHY: A callee with a dynamic denormal mode runs in its caller's, which now flushes the sum.
; OPTIONS: --disable-undef-input
define float @g(float %x) "denormal-fp-math"="dynamic,dynamic" {
  %r = fadd float %x, %x
  ret float %r
}
define float @f(float %x)  {
  %r = call float @g(float %x)
  ret float %r
}
