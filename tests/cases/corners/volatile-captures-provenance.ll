; EXPECT: incorrect unknown unsupported
; WHY: LangRef: a volatile access captures both address and provenance, which captures(address) denies.

define void @src(ptr %p) {
  %v = load volatile i8, ptr %p
  ret void
}
define void @tgt(ptr captures(address) %p) {
  %v = load volatile i8, ptr %p
  ret void
}
