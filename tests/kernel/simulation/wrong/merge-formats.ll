; EXPECT: incorrect unknown unsupported
; WHY: k = 77, y = 80000.0, n = 1: the source stores 1 and the target 0
define void @src(ptr %a, half noundef %x, float noundef %y, i32 noundef %k, i64 noundef %n) {
entry:
  %t = icmp eq i32 %k, 77
  br i1 %t, label %B, label %A
A:
  %u = fpext half %x to double
  br label %pre
B:
  %w = fpext float %y to double
  br label %pre
pre:
  %v = phi double [ %u, %A ], [ %w, %B ]
  br label %loop
loop:
  %i = phi i64 [ 0, %pre ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %c = fcmp ogt double %v, 7.0e4
  %z = zext i1 %c to i32
  store i32 %z, ptr %p, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr %a, half noundef %x, float noundef %y, i32 noundef %k, i64 noundef %n) {
entry:
  %t = icmp eq i32 %k, 77
  br i1 %t, label %B, label %A
A:
  %u = fpext half %x to double
  br label %pre
B:
  %w = fpext float %y to double
  br label %pre
pre:
  %v = phi double [ %u, %A ], [ %w, %B ]
  br label %loop
loop:
  %i = phi i64 [ 0, %pre ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %c = fcmp ogt double %v, 9.0e4
  %z = zext i1 %c to i32
  store i32 %z, ptr %p, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
