; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, dead_on_unwind: the caller does not read the memory if the call unwinds, whichever side wrote it.
declare void @g()

define void @src(ptr noalias writable dereferenceable(4) align 4 dead_on_unwind %p) {
  call void @g() memory(none)
  ret void
}

define void @tgt(ptr noalias writable dereferenceable(4) align 4 dead_on_unwind %p) {
  %v = load i8, ptr %p
  store i8 1, ptr %p
  call void @g() memory(none)
  store i8 %v, ptr %p
  ret void
}
