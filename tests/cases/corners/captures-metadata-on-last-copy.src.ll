; EXPECT: incorrect unknown
; WHY: The copy that the source leaves may be dereferenced, and the target's may not.
define void @f(ptr noundef %p, ptr %q) {
  store ptr %p, ptr %q, !captures !0
  store ptr %p, ptr %q
  ret void
}
!0 = !{!"address"}
