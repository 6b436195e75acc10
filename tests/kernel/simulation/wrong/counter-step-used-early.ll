; EXPECT: incorrect unknown unsupported
; WHY: *b is poison, y = 0: a[0] is 1 in the source and poison in the target
define void @src(ptr noalias %a, float noundef %y, ptr noalias %b, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  %s = load float, ptr %b, align 4
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ %y, %entry ], [ %x1, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %o = fadd reassoc float %x, 1.0
  store float %o, ptr %p, align 4
  %x1 = fadd reassoc float %x, %s
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr noalias %a, float noundef %y, ptr noalias %b, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  %s = load float, ptr %b, align 4
  %y1 = fadd reassoc float %y, %s
  %f0 = insertelement <2 x float> poison, float %y, i64 0
  %f = insertelement <2 x float> %f0, float %y1, i64 1
  %s2 = fmul reassoc float %s, 2.0
  %g0 = insertelement <2 x float> poison, float %s2, i64 0
  %g = insertelement <2 x float> %g0, float %s2, i64 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = phi <2 x float> [ %f, %entry ], [ %v1, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %k = sitofp i64 %i to float
  %ks = fmul reassoc float %k, %s
  %e = fadd reassoc float %y, %ks
  %w = insertelement <2 x float> %v, float %e, i64 0
  %o = fadd reassoc <2 x float> %w, <float 0x3FF0000000000000, float 0x3FF0000000000000>
  store <2 x float> %o, ptr %p, align 4
  %v1 = fadd reassoc <2 x float> %v, %g
  %next = add nuw nsw i64 %i, 2
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
