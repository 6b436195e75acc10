; EXPECT: incorrect
; WHY: A call whose calling convention is not its callee's is undefined, and only the callee has changed its own.
; OPTIONS: --disable-undef-input
define  float @g(float %x) {
  %y = fneg float %x
  ret float %y
}
define float @f(float %x) {
  %y = call float @g(float %x)
  ret float %y
}
