; EXPECT: incorrect unknown unsupported
; WHY: b = a + 4 bytes: only the target reads a[1] through noalias %a, and it is written through %b
define float @src(ptr noalias align 4 dereferenceable(1200) %a, ptr %b) {
entry:
  %f = load float, ptr %a, align 4
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = add nuw nsw i64 %i, 200
  %r = getelementptr inbounds float, ptr %a, i64 %j
  %x = load float, ptr %r, align 4
  %q = getelementptr inbounds float, ptr %b, i64 %i
  store float %x, ptr %q, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret float %f
}
define float @tgt(ptr noalias align 4 dereferenceable(1200) %a, ptr %b) {
entry:
  %f = load float, ptr %a, align 4
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = phi float [ %f, %entry ], [ %l, %loop ]
  %j = add nuw nsw i64 %i, 200
  %r = getelementptr inbounds float, ptr %a, i64 %j
  %x = load float, ptr %r, align 4
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %l = load float, ptr %p, align 4
  %u = fneg float %v
  %q = getelementptr inbounds float, ptr %b, i64 %i
  store float %x, ptr %q, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret float %f
}
