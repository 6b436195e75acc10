; EXPECT: unknown
; WHY: `uwtable` says that the ABI requires an unwind table entry, so a target may not drop it.
define float @f(float %x) nounwind uwtable {
  ret float %x
}
