; EXPECT: incorrect unknown unsupported
; WHY: y = 1.9, s = 0.1, m = 9: the target stores a[11] = 3.0000002 but b[11] = 0, though the source has b[i] = a[i] > 3
define void @src(ptr noalias %a, ptr noalias %b, float noundef %y, float noundef %s, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ %y, %entry ], [ %x1, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %q = getelementptr inbounds float, ptr %b, i64 %i
  store float %x, ptr %p, align 4
  %nx = fneg float %x
  %c = fcmp olt float %nx, -3.0
  %z = zext i1 %c to i32
  store i32 %z, ptr %q, align 4
  %x1 = fadd reassoc float %x, %s
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr noalias %a, ptr noalias %b, float noundef %y, float noundef %s, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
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
  %q = getelementptr inbounds float, ptr %b, i64 %i
  store <2 x float> %v, ptr %p, align 4
  %e = extractelement <2 x float> %v, i64 0
  %ns = fneg float %s
  %e1 = fsub float %e, %ns
  %w = insertelement <2 x float> %v, float %e1, i64 1
  %c = fcmp ogt <2 x float> %w, splat (float 3.0)
  %z = zext <2 x i1> %c to <2 x i32>
  store <2 x i32> %z, ptr %q, align 4
  %v1 = fadd reassoc <2 x float> %v, %g
  %next = add nuw nsw i64 %i, 2
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
