; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, dead_on_return: the memory is dead, even if it is errno.
target triple = "x86_64-unknown-linux-gnu"
declare float @sqrtf(float)

define float @src(ptr dead_on_return %p, float %x) {
  %r = call float @sqrtf(float %x)
  store i32 1, ptr %p
  ret float %r
}

define float @tgt(ptr dead_on_return %p, float %x) {
  %r = call float @sqrtf(float %x)
  ret float %r
}
