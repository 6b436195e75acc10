; EXPECT: incorrect unknown unsupported
; WHY: a[1] = a[0] + 4 bytes: the second iteration's scoped load reads what the first's !noalias store wrote
define void @src(ptr noalias %a, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %pp = getelementptr inbounds ptr, ptr %a, i64 %i
  %p = load ptr, ptr %pp, align 8
  %q = getelementptr inbounds float, ptr %p, i64 1
  %x = load float, ptr %p, align 4
  store float %x, ptr %q, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr noalias %a, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %pp = getelementptr inbounds ptr, ptr %a, i64 %i
  %p = load ptr, ptr %pp, align 8
  %q = getelementptr inbounds float, ptr %p, i64 1
  %x = load float, ptr %p, align 4, !alias.scope !2
  store float %x, ptr %q, align 4, !noalias !2
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
