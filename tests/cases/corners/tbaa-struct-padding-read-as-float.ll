; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, tbaa.struct: gaps are padding, which need not be preserved.
define float @src(ptr noalias %d, ptr noalias %s) {
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %s, i64 8, i1 false), !tbaa.struct !0
  %q = getelementptr i8, ptr %d, i64 4
  %v = load float, ptr %q
  ret float %v
}

define float @tgt(ptr noalias %d, ptr noalias %s) {
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %s, i64 8, i1 false), !tbaa.struct !0
  ret float 0.0
}

!0 = !{i64 0, i64 1, !1}
!1 = !{!2, !2, i64 0}
!2 = !{!"char", !3, i64 0}
!3 = !{!"root"}
