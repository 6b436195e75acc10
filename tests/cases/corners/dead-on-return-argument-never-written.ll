; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, dead_on_return: the memory holds poison after the call, even if nothing wrote it.
declare void @g(ptr) memory(none) nounwind willreturn

define float @src(ptr %p) {
  call void @g(ptr dead_on_return %p)
  %v = load float, ptr %p
  ret float %v
}

define float @tgt(ptr %p) {
  call void @g(ptr dead_on_return %p)
  ret float 1.0
}
