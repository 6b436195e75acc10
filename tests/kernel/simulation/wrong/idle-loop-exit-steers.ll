; EXPECT: incorrect unknown unsupported
; WHY: any input: the source returns a float that is at most 0, or a NaN, and the target 1
define float @src(ptr %p) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  store float 0.0, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  %z = freeze float poison
  %c = fcmp ogt float %z, 0.0
  br label %idle
idle:
  %k = phi i64 [ 0, %exit ], [ %j, %again ]
  %j = add i64 %k, 1
  %on = icmp ult i64 %j, 10000
  br i1 %on, label %again, label %done
done:
  br i1 %c, label %a, label %last
last:
  %e = icmp eq i64 %j, 20000
  br i1 %e, label %b, label %again
again:
  br label %idle
a:
  %m = fneg float %z
  ret float %m
b:
  ret float %z
}
define float @tgt(ptr %p) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  store float 0.0, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret float 1.0
}
