; EXPECT: incorrect unknown unsupported
; WHY: x = 1: the source returns +0 whichever zero it chose, the target -0
define float @src(ptr %p, float noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  store float %x, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  %z = fmul nnan ninf nsz float %x, 0.0
  %d = fdiv float 1.0, %z
  %c = fcmp olt float %d, 0.0
  br i1 %c, label %a, label %b
a:
  %m = fneg float %z
  ret float %m
b:
  ret float %z
}
define float @tgt(ptr %p, float noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  store float %x, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret float -0.0
}
