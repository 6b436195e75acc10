; EXPECT: correct allowed unknown unsupported
; WHY: With `afn`, the result of `llvm.fma` "may be approximated using a less accurate calculation".
define float @src(float noundef %x, float noundef %y, float noundef %z) {
  %r = call afn float @llvm.fma.f32(float %x, float %y, float %z)
  ret float %r
}
define float @tgt(float noundef %x, float noundef %y, float noundef %z) {
  %m = fmul float %x, %y
  %r = fadd float %m, %z
  ret float %r
}
