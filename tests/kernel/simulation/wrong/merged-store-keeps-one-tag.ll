; EXPECT: incorrect unknown unsupported
; WHY: c true, q = p: the untagged store is seen by the source's load, and not by the target's
define void @src(ptr %p, ptr %q, ptr noalias %o, i1 noundef %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %b = getelementptr inbounds i32, ptr %q, i64 %i
  %d = getelementptr inbounds i32, ptr %o, i64 %i
  br i1 %c, label %yes, label %no
yes:
  store i32 1, ptr %a
  br label %join
no:
  store i32 2, ptr %a, !tbaa !3
  br label %join
join:
  %v = load i32, ptr %b, !tbaa !4
  store i32 %v, ptr %d
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr %p, ptr %q, ptr noalias %o, i1 noundef %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %b = getelementptr inbounds i32, ptr %q, i64 %i
  %d = getelementptr inbounds i32, ptr %o, i64 %i
  %v = load i32, ptr %b
  %w = select i1 %c, i32 1, i32 2
  store i32 %w, ptr %a
  store i32 %v, ptr %d
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"other", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
