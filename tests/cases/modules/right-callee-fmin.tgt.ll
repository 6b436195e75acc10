declare float @fminf(float, float) memory(none) nounwind willreturn
define float @g(float %a, float %b) {
  %r = call nsz float @llvm.minnum.f32(float %a, float %b)
  ret float %r
}
define float @f(float %a, float %b) {
  %r = call float @g(float %a, float %b)
  ret float %r
}
