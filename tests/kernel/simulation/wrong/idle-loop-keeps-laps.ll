; EXPECT: incorrect unknown unsupported
; WHY: ask gives false, true, true: the source stores y to p[1] and the target x
define void @src(ptr noundef %p, float noundef %x, float noundef %y) mustprogress {
entry:
  br label %outer
outer:
  %u = phi float [ %x, %entry ], [ %y, %again ]
  %h = phi i64 [ 0, %entry ], [ %i, %again ]
  %first = phi i1 [ true, %entry ], [ false, %again ]
  br label %idle
idle:
  %k = phi i64 [ 0, %outer ], [ %j, %idle ]
  %j = add i64 %k, 1
  %c = icmp ult i64 %j, 1000
  br i1 %c, label %idle, label %inner
inner:
  %i = phi i64 [ %h, %idle ], [ %next, %body ]
  %a = call i1 @ask()
  br i1 %a, label %body, label %again
body:
  %q = getelementptr inbounds float, ptr %p, i64 %i
  store float %u, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %inner, label %exit
again:
  br i1 %first, label %outer, label %exit
exit:
  ret void
}
define void @tgt(ptr noundef %p, float noundef %x, float noundef %y) mustprogress {
entry:
  br label %inner
inner:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %a = call i1 @ask()
  br i1 %a, label %body, label %again
again:
  %b = call i1 @ask()
  br i1 %b, label %body, label %exit
body:
  %u = phi float [ %x, %inner ], [ %y, %again ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  store float %u, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %inner, label %exit
exit:
  ret void
}
declare i1 @ask()
