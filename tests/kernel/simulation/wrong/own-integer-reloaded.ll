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
  %t = fcmp ogt float %z, 0.0
  %k = zext i1 %t to i32
  store i32 %k, ptr %a
  %v = load i32, ptr %b
  store i32 0, ptr %a
  %c = icmp ne i32 %v, 0
  br i1 %c, label %neg, label %pos
neg:
  %m = fneg float %z
  ret float %m
pos:
  ret float %z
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
  store i32 0, ptr %a
  ret float 1.0
}
