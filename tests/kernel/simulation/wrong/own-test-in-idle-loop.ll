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
  br label %idle
idle:
  %k = phi i64 [ 0, %exit ], [ %j, %idle ]
  %j = add i64 %k, 1
  %c = fcmp ogt float %z, 0.0
  %on = icmp ult i64 %j, 10000
  br i1 %on, label %idle, label %done
done:
  br i1 %c, label %a, label %b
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
