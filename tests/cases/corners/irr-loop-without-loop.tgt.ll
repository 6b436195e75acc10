define void @f() {
  br label %a, !irr_loop !0
a:
  ret void
}
!0 = !{!"loop_header_weight", i64 100}
