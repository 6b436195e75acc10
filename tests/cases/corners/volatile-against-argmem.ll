; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, Volatile Memory Accesses: one may touch inaccessible memory, which the source rules out.
define float @src(ptr %p) memory(argmem: readwrite) {
  store volatile float 1.0, ptr %p
  ret float 1.0
}

define float @tgt(ptr %p) memory(argmem: readwrite) {
  store volatile float 1.0, ptr %p
  ret float 2.0
}
