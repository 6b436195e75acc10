; EXPECT: unknown
; WHY: The source returns 0 and the target 1. A huge local must not make the assumptions about addresses contradictory.
define i8 @f() {
  ret i8 0
}
