; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, dead_on_return: all that the call writes is dead.
declare void @g(ptr captures(none)) memory(argmem: write) nounwind willreturn

define void @src(ptr dead_on_return %p) {
  call void @g(ptr %p)
  ret void
}

define void @tgt(ptr dead_on_return %p) {
  ret void
}
