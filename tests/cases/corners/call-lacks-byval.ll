; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, Parameter Attributes: a call without an ABI attribute of its callee may be undefined.
define float @g(ptr byval(float) %x) {
  ret float 1.0
}

define float @src(ptr %p) {
  %r = call float @g(ptr %p)
  ret float %r
}

define float @tgt(ptr %p) {
  ret float 2.0
}
