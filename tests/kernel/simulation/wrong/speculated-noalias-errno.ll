; EXPECT: incorrect unknown unsupported
; WHY: p = &errno, x = -1: only the target reads through noalias %p what sqrtf writes
define float @src(ptr noalias align 4 dereferenceable(4) %p, float noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = call float @sqrtf(float %x)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret float %r
}
define float @tgt(ptr noalias align 4 dereferenceable(4) %p, float noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %p
  %r = call float @sqrtf(float %x)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret float %r
}
declare float @sqrtf(float)
