; EXPECT: incorrect unknown unsupported
; WHY: any p: the source clears 4 of every 8 bytes of 800, the target the first 400
target datalayout = "e-f32:64"
define void @src(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  store float 0.0, ptr %q, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr %p) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 400, i1 false)
  ret void
}
