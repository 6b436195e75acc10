; EXPECT: incorrect unknown unsupported
; WHY: c true, q = p + 2 bytes: the misaligned store changes half of *p, which only the source reads again
define i32 @src(ptr %p, ptr %q, ptr noalias %o, i1 noundef %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %d = getelementptr inbounds i32, ptr %o, i64 %i
  store i32 0, ptr %d
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  %v = load i32, ptr %p, align 4
  br i1 %c, label %yes, label %no
yes:
  store i32 %v, ptr %q, align 1
  br label %join
no:
  store i32 %v, ptr %q, align 4
  br label %join
join:
  %r = load i32, ptr %p, align 4
  ret i32 %r
}
define i32 @tgt(ptr %p, ptr %q, ptr noalias %o, i1 noundef %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %d = getelementptr inbounds i32, ptr %o, i64 %i
  store i32 0, ptr %d
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %q, align 1
  ret i32 %v
}
