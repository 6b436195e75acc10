; EXPECT: correct allowed unknown unsupported
; WHY: It may be optimized away if its input "was produced by a floating-point operation".
define float @src(float noundef %x, float noundef %y)  {
  %s = fadd float %x, %y
  %r = call float @llvm.canonicalize.f32(float %s)
  ret float %r
}
define float @tgt(float noundef %x, float noundef %y)  {
  %s = fadd float %x, %y
  ret float %s
}
