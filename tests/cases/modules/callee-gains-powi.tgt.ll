define float @g(float %a) {
  %r = call float @llvm.powi.f32.i32(float %a, i32 5)
  ret float %r
}
define float @f(float %a) {
  %r = call float @g(float %a)
  ret float %r
}
