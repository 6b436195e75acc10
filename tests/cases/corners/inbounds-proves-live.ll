; EXPECT: incorrect
; WHY: LangRef: being in bounds of a deallocated object is sufficient for inbounds. For %p to 4 bytes that were freed before the call, the source is defined and the target loads from dead memory.
define noundef ptr @src(ptr %p) {
  %r = getelementptr inbounds i8, ptr %p, i64 4
  ret  ptr %r
}
define noundef ptr @tgt(ptr %p) {
  %v = load i8, ptr %p
  %r = getelementptr inbounds i8, ptr %p, i64 4
  ret  ptr %r
}
