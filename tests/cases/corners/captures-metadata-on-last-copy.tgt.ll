define void @f(ptr noundef %p, ptr %q) {
  store ptr %p, ptr %q, !captures !0
  ret void
}
!0 = !{!"address"}
