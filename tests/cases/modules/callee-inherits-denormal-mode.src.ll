; EXPECT: incorrect
; WHY: A callee with a dynamic denormal mode runs in its caller's, which now flushes the operand of the comparison.
; OPTIONS: --disable-undef-input
define float @g(float %x) "denormal-fp-math"="dynamic,dynamic" {
  %r = fcmp oeq float %x, 0.0
  %s = select i1 %r, float 1.0, float 2.0
  ret float %s
}
define float @f(float %x) "denormal-fp-math"="ieee,ieee" {
  %r = call float @g(float %x)
  ret float %r
}
