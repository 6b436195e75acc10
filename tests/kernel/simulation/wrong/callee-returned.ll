; EXPECT: incorrect unknown unsupported
; WHY: the target writes through a `readonly` parameter, which the callee has returned
define void @src(ptr noundef %p, ptr noundef %s) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = call ptr @r(ptr %p)
  store i8 0, ptr %r
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr noundef readonly %p, ptr noundef %s) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = call ptr @r(ptr %p)
  store i8 0, ptr %r
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
declare i32 @puts(ptr)
declare i32 @fputs(ptr, ptr)
declare i32 @printf(ptr, ...)
declare i32 @fflush(ptr)
declare i32 @gettimeofday(ptr, ptr)
declare void @g(ptr)
declare void @k(ptr captures(none) readonly)
declare ptr @r(ptr returned captures(none) readonly)
