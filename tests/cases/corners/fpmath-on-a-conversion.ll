; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, fpmath: it may stand on any instruction of floating-point type.
define float @src() {
  %r = sitofp i32 1 to float, !fpmath !0
  ret float %r
}

define float @tgt() {
  ret float 0x3FF0000020000000
}

!0 = !{float 2.5}
