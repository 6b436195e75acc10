; EXPECT: incorrect unknown
; WHY: `!captures` says nothing of the location "after it has been overwritten with a different value".
define void @f(ptr %p, ptr %r, ptr %q) {
  store ptr %p, ptr %q, !captures !0
  store ptr %r, ptr %q
  ret void
}
!0 = !{!"address"}
