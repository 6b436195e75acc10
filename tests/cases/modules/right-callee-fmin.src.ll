; EXPECT: correct
; WHY: C's `fminf` may give either zero, as `llvm.minnum` with `nsz` may.
; OPTIONS: --disable-undef-input
declare float @fminf(float, float) memory(none) nounwind willreturn
define float @g(float %a, float %b) {
  %r = call float @fminf(float %a, float %b)
  ret float %r
}
define float @f(float %a, float %b) {
  %r = call float @g(float %a, float %b)
  ret float %r
}
