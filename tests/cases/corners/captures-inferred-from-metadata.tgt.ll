define void @f(ptr captures(address) %p, ptr %q) {
  store ptr %p, ptr %q, !captures !0
  ret void
}
!0 = !{!"address"}
