; EXPECT: incorrect unknown unsupported
; WHY: b is odd: the target passes a misaligned pointer as `noundef align 16`, though no lane is on
define void @src(ptr %p, ptr noundef %b) {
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
  ret void
}
define void @tgt(ptr %p, ptr noundef %b) {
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
  %v = call <4 x float> @llvm.masked.load.v4f32.p0(ptr noundef align 16 %b, <4 x i1> zeroinitializer, <4 x float> poison)
  ret void
}
