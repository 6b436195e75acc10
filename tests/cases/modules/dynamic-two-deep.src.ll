; EXPECT: incorrect
; WHY: The innermost callee runs in the middle function's mode, in which a subnormal compares equal to zero but is not of its class.
; OPTIONS: --disable-undef-input
define i1 @h(float %a) "denormal-fp-math"="dynamic,dynamic" {
  %r = fcmp oeq float %a, 0.0
  ret i1 %r
}
define i1 @g(float %a) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = call i1 @h(float %a)
  ret i1 %r
}
define i1 @f(float %a) {
  %r = call i1 @g(float %a)
  ret i1 %r
}
