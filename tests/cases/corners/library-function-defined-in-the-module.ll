; EXPECT: correct allowed unknown unsupported
; WHY: LLVM takes a call of fabsf for the library's, even where the module defines it.
define float @fabsf(float %x) {
  %r = fadd float %x, 1.0
  ret float %r
}

define float @src(float %x) {
  %r = call float @fabsf(float %x)
  ret float %r
}

define float @tgt(float %x) {
  %r = call float @llvm.fabs.f32(float %x)
  ret float %r
}
