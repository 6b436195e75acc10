; EXPECT: correct allowed unknown unsupported
; WHY: The tag says that the memory is constant, and a constant may always be read.
define i32 @f(ptr %p) {
  %v = load i32, ptr %p, align 4, !tbaa !0
  ret i32 %v
}
!0 = !{!1, !1, i64 0, i64 1}
!1 = !{!"int", !2}
!2 = !{!"r"}
