; EXPECT: incorrect unknown unsupported
; WHY: y = 0.25, m = 0: a[1] is round(y) + 1 = 1 in the source, whose rounding has no flags, and y + 1 = 1.25 in the target
define void @src(ptr noalias %a, float noundef %y, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  %t = fadd float %y, 12582912.0
  %r = fsub float %t, 12582912.0
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ %r, %entry ], [ %x1, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  store float %x, ptr %p, align 4
  %x1 = fadd reassoc float %x, 1.0
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr noalias %a, float noundef %y, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  %t = fadd reassoc float %y, 12582912.0
  %r = fsub reassoc float %t, 12582912.0
  %y1 = fadd reassoc float %y, 1.0
  %f0 = insertelement <2 x float> poison, float %r, i64 0
  %f = insertelement <2 x float> %f0, float %y1, i64 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = phi <2 x float> [ %f, %entry ], [ %v1, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  store <2 x float> %v, ptr %p, align 4
  %v1 = fadd reassoc <2 x float> %v, <float 0x4000000000000000, float 0x4000000000000000>
  %next = add nuw nsw i64 %i, 2
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
