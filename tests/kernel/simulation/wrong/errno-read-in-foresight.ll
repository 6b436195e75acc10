; EXPECT: incorrect unknown unsupported
; WHY: x = -1, e = &errno: log sets EDOM, so the source is defined and returns 0, and the target returns 1
target triple = "x86_64-unknown-linux-gnu"
define i32 @src(ptr noalias %p, ptr %e, float noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  store i32 0, ptr %e
  %l = call float @logf(float %x)
  store float %l, ptr %q
  %v = load i32, ptr %e
  %d = udiv i32 1, %v
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret i32 0
}
define i32 @tgt(ptr noalias %p, ptr %e, float noundef %x) {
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
  ret i32 1
}
declare float @logf(float)
