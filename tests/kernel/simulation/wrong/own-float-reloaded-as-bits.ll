; EXPECT: incorrect unknown unsupported
; WHY: x = 1: the source clears the sign of its zero and stores +0, the target stores -0
define void @src(ptr %p, float noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %on ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  %z = fmul nnan ninf nsz float %x, 0.0
  store float %z, ptr %q
  %b = load i32, ptr %q
  %c = icmp slt i32 %b, 0
  %m = fneg float %z
  br label %on
on:
  %f = freeze i1 %c
  %r = select i1 %f, float %m, float %z
  store float %r, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr %p, float noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  store float -0.0, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
