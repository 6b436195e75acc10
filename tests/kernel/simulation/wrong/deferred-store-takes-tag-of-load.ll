; EXPECT: incorrect unknown unsupported
; WHY: q = p: the stores have no tag, so the source's load of q sees the last one; the target's sees none
define void @src(ptr %p, ptr %q, ptr noalias %o) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %d = getelementptr inbounds float, ptr %o, i64 %i
  %v = load float, ptr %q, !tbaa !4
  store float %v, ptr %d
  %s = load float, ptr %p, !tbaa !3
  %t = fadd float %s, 1.0
  store float %t, ptr %p
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr %p, ptr %q, ptr noalias %o) {
entry:
  %f = load float, ptr %p, !tbaa !3
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi float [ %f, %entry ], [ %t, %loop ]
  %d = getelementptr inbounds float, ptr %o, i64 %i
  %v = load float, ptr %q
  store float %v, ptr %d
  %t = fadd float %s, 1.0
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  store float %t, ptr %p
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"other", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
