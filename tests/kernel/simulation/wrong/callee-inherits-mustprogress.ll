; EXPECT: incorrect unknown unsupported
; WHY: n = 1: @spin lacks mustprogress and never returns, which LangRef makes well defined; the target returns
define void @src(ptr %p, i64 noundef %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  call void @spin(i64 %n)
  store float 1.0, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr %p, i64 noundef %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  store float 1.0, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @spin(i64 %n) {
entry:
  br label %l
l:
  %k = phi i64 [ 0, %entry ], [ %j, %l ]
  %j = add i64 %k, 2
  %c = icmp ne i64 %j, %n
  br i1 %c, label %l, label %e
e:
  ret void
}
