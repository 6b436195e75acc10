; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, irr_loop: it is undefined on a block that is no header of an irreducible loop.
define float @src() {
  br label %next, !irr_loop !0
next:
  ret float 1.0
}

define float @tgt() {
  ret float 2.0
}

!0 = !{!"loop_header_weight", i64 1}
