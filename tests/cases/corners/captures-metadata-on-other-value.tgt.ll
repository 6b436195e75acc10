define void @f(ptr %p, ptr %r, ptr %q) {
  store ptr %r, ptr %q, !captures !0
  ret void
}
!0 = !{!"address"}
