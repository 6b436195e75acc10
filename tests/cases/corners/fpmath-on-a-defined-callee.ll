; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, fpmath: it allows an error in the result of the call.
define float @g() {
  ret float 1.0
}

define float @src() {
  %r = call float @g(), !fpmath !0
  ret float %r
}

define float @tgt() {
  ret float 0x3FF0000020000000
}

!0 = !{float 2.5}
