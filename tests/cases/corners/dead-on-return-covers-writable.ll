; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, dead_on_return: the caller does not read the memory after the return, whichever side wrote it.
define void @src(ptr noalias writable dereferenceable(4) align 4 dead_on_return %p) {
  ret void
}

define void @tgt(ptr noalias writable dereferenceable(4) align 4 dead_on_return %p) {
  store float 1.0, ptr %p
  ret void
}
