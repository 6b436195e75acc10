; EXPECT: incorrect unknown unsupported
; WHY: `zeroinitializer` of pointers; the target stores 3 for 2
define void @src(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %a = getelementptr i32, ptr %p, <2 x i64> <i64 0, i64 1>
  %b = icmp eq <2 x ptr> %a, zeroinitializer
  store i32 2, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %a = getelementptr i32, ptr %p, <2 x i64> <i64 0, i64 1>
  %b = icmp eq <2 x ptr> %a, zeroinitializer
  store i32 3, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
