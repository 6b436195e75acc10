; EXPECT: incorrect unknown unsupported
; WHY: a = b: the source returns a float that is at most 0, or a NaN, and the target 1
define float @src(ptr %p, ptr %a, ptr %b) {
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
  store float %z, ptr %a
  %v = load float, ptr %b
  store float 0.0, ptr %a
  %c = fcmp ogt float %v, 0.0
  %m = fneg float %z
  %r = select i1 %c, float %m, float %z
  ret float %r
}
define float @tgt(ptr %p, ptr %a, ptr %b) {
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
  store float 0.0, ptr %a
  ret float 1.0
}
