; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, canonicalize: it may be dropped where only floating-point operations consume it.
define float @src(float noundef %x, float noundef nofpclass(nan) %y) {
  %c = call float @llvm.canonicalize.f32(float %x)
  %r = call float @llvm.maximum.f32(float %c, float %y)
  ret float %r
}

define float @tgt(float noundef %x, float noundef nofpclass(nan) %y) {
  %c = call float @llvm.canonicalize.f32(float %y)
  %r = call float @llvm.maximum.f32(float %x, float %c)
  ret float %r
}
