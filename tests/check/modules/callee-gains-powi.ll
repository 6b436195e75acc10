; EXPECT: unknown
define float @g(float %a) {
  %r = call float @llvm.pow.f32(float %a, float 5.0)
  ret float %r
}
define float @f(float %a) {
  %r = call float @g(float %a)
  ret float %r
}
; ---- becomes
define float @g(float %a) {
  %r = call float @llvm.powi.f32.i32(float %a, i32 5)
  ret float %r
}
define float @f(float %a) {
  %r = call float @g(float %a)
  ret float %r
}
