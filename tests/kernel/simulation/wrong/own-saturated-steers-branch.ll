; EXPECT: incorrect unknown unsupported
; WHY: any input: the source returns a float below 1, or a NaN, and the target 1
define float @src(ptr %p) {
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
  %k = call i32 @llvm.fptosi.sat.i32.f32(float %z)
  %c = icmp sgt i32 %k, 0
  br i1 %c, label %a, label %b
a:
  %m = fneg float %z
  ret float %m
b:
  ret float %z
}
define float @tgt(ptr %p) {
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
