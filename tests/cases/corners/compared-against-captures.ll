; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, captures: the source promises not to show the address, and compares it.
define float @src(ptr captures(none) %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  %r = uitofp i1 %c to float
  ret float %r
}

define float @tgt(ptr captures(none) %p, ptr %q) {
  ret float 0.0
}
