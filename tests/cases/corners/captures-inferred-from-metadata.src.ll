; EXPECT: correct unknown
; WHY: `!captures` "restricts the capturing behavior of the store value operand", so function-attrs infers this.
define void @f(ptr %p, ptr %q) {
  store ptr %p, ptr %q, !captures !0
  ret void
}
!0 = !{!"address"}
