; EXPECT: correct allowed unknown unsupported
; WHY: Two distinct nodes are two types, whatever their names.
define float @src(ptr %p, ptr %q) {
  store float 1.0, ptr %p, !tbaa !0
  store float 2.0, ptr %q, !tbaa !1
  %v = load float, ptr %p, !tbaa !0
  ret float %v
}

define float @tgt(ptr %p, ptr %q) {
  store float 1.0, ptr %p, !tbaa !0
  store float 2.0, ptr %q, !tbaa !1
  ret float 1.0
}

!0 = !{!2, !2, i64 0}
!1 = !{!3, !3, i64 0}
!2 = distinct !{!"t", !4, i64 0}
!3 = distinct !{!"t", !4, i64 0}
!4 = !{!"root"}
