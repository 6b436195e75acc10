; EXPECT: incorrect
; WHY: Padding that nothing reads excuses nothing.
define float @src(ptr noalias %d, ptr noalias %s, float %x) {
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %s, i64 8, i1 false), !tbaa.struct !0
  %r = fadd float %x, 0.0
  ret float %r
}

define float @tgt(ptr noalias %d, ptr noalias %s, float %x) {
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %s, i64 8, i1 false), !tbaa.struct !0
  ret float %x
}

!0 = !{i64 0, i64 1, !1}
!1 = !{!2, !2, i64 0}
!2 = !{!"char", !3, i64 0}
!3 = !{!"root"}
