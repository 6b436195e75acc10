; EXPECT: incorrect unknown
; WHY: LangRef: only the target writes errno under a memory attribute that forbids it.
declare float @sqrtf(float)
define float @w(float %x) {
  %r = call float @sqrtf(float %x)
  ret float %r
}

define float @src(float noundef %x) {
  %r = call float @llvm.sqrt.f32(float %x)
  ret float %r
}
define float @tgt(float noundef %x) {
  %r = call float @w(float %x) memory(none)
  ret float %r
}
