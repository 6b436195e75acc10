; EXPECT: incorrect unknown
; WHY: LangRef: only the target writes errno under a memory attribute that forbids it.
declare float @logf(float)

define float @src(float noundef %x) {

  ret float %x
}
define float @tgt(float noundef %x) memory(none) {
  %r = call float @logf(float -1.0)
  ret float %x
}
