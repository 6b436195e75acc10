; EXPECT: incorrect unknown unsupported
; WHY: a[0] = 0.0: the source stores one zero twice, and the target may store 0.0 and -0.0
define void @src(ptr noalias %a, ptr noalias %b, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %q = getelementptr inbounds float, ptr %b, i64 %i
  %l = load float, ptr %p, align 4
  %x = fmul nsz float %l, 2.0
  store float %x, ptr %p, align 4
  store float %x, ptr %q, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr noalias %a, ptr noalias %b, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %q = getelementptr inbounds float, ptr %b, i64 %i
  %l = load float, ptr %p, align 4
  %x = fmul nsz float %l, 2.0
  store float %x, ptr %p, align 4
  %y = select nsz i1 true, float %x, float %x
  store float %y, ptr %q, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
