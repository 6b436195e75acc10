; EXPECT: incorrect unknown unsupported
; WHY: init = +inf, a = {1, 1}: the source returns inf and the target poison
define float @src(ptr %a, ptr %b, float noundef %init, i1 %u, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi float [ %init, %entry ], [ %s1, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %q = getelementptr inbounds float, ptr %b, i64 %i
  %x = load float, ptr %p, align 4
  %y = load float, ptr %q, align 4
  %c = fcmp ogt float %x, 0.0
  %d = fcmp nnan ogt float %y, 0.0
  %s1 = fadd reassoc float %s, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %s1
}
define float @tgt(ptr %a, ptr %b, float noundef %init, i1 %u, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  %st = fadd nnan ninf float %init, -0.0
  %f = insertelement <2 x float> <float 0x8000000000000000, float 0x8000000000000000>, float %st, i64 0
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi <2 x float> [ %f, %entry ], [ %s1, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %q = getelementptr inbounds float, ptr %b, i64 %i
  %x = load <2 x float>, ptr %p, align 4
  %y = load <2 x float>, ptr %q, align 4
  %c = fcmp ogt <2 x float> %x, zeroinitializer
  %d = fcmp nnan ogt <2 x float> %y, zeroinitializer
  %s1 = fadd reassoc <2 x float> %s, %x
  %next = add nuw nsw i64 %i, 2
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %l0 = extractelement <2 x float> %s1, i64 0
  %l1 = extractelement <2 x float> %s1, i64 1
  %r = fadd reassoc float %l0, %l1
  ret float %r
}
