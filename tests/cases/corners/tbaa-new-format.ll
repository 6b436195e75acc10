; EXPECT: unknown
; WHY: LangRef does not define tags with sizes, but LLVM keeps these two apart.
define float @src(ptr %p, ptr %q) {
  store float 1.0, ptr %p, !tbaa !0
  store i32 0, ptr %q, !tbaa !1
  %v = load float, ptr %p, !tbaa !0
  ret float %v
}

define float @tgt(ptr %p, ptr %q) {
  store float 1.0, ptr %p, !tbaa !0
  store i32 0, ptr %q, !tbaa !1
  ret float 1.0
}

!0 = !{!2, !2, i64 0, i64 4}
!1 = !{!3, !3, i64 0, i64 4}
!2 = !{!4, i64 4, !"float"}
!3 = !{!4, i64 4, !"int"}
!4 = !{!5, i64 1, !"char"}
!5 = !{!"root"}
