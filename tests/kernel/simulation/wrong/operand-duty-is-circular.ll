; EXPECT: incorrect unknown unsupported
; WHY: a[0] = -1, m = 0: the source returns 0, and the target branches on the poison of `uitofp nneg`
define i64 @src(ptr %a, i32 noundef %m) {
entry:
  %n = zext i32 %m to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p, align 4
  %f = sitofp i32 %x to float
  %c = fcmp ogt float %f, 10.0
  br i1 %c, label %exit, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %i
}
define i64 @tgt(ptr %a, i32 noundef %m) {
entry:
  %n = zext i32 %m to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p, align 4
  %f = uitofp nneg i32 %x to float
  %c = fcmp ogt float %f, 10.0
  br i1 %c, label %exit, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %i
}
