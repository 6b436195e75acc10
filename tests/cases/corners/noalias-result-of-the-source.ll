; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, noalias: the source promises a new object, and returns its argument.
define noalias ptr @src(ptr %p) {
  ret ptr %p
}

define noalias ptr @tgt(ptr %p) {
  ret ptr null
}
