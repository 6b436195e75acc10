; EXPECT: incorrect unknown unsupported
; WHY: x = 1: the source returns +0 whichever zero it chooses, the target -0
define float @src(ptr %p, float noundef %x) {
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
  %z = fmul nnan ninf nsz float %x, 0.0
  %s = call float @llvm.copysign.f32(float 1.0, float %z)
  %k = call i32 @llvm.lround.i32.f32(float %s)
  %c = icmp slt i32 %k, 0
  %m = fneg float %z
  %r = select i1 %c, float %m, float %z
  ret float %r
}
define float @tgt(ptr %p, float noundef %x) {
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
  ret float -0.0
}
