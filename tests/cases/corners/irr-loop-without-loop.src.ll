; EXPECT: incorrect unknown
; WHY: On a block that is no header of an irreducible loop, "the behavior is undefined".
define void @f() {
  br label %a
a:
  ret void
}
!0 = !{!"loop_header_weight", i64 100}
