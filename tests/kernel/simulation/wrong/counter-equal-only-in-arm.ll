; EXPECT: incorrect unknown unsupported
; WHY: s = 0: the source stores i + 2 and the target always 7
define void @src(ptr noalias %p, ptr noalias %o, float noundef %s, float noundef %k) {
entry:
  %w = insertelement <2 x float> zeroinitializer, float %s, i64 0
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %v = phi <2 x float> [ %w, %entry ], [ %v1, %join ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  %x = extractelement <2 x float> %v, i64 0
  %y = fadd reassoc float %x, 2.0
  %c = icmp eq i64 %i, 5
  br i1 %c, label %yes, label %join
yes:
  %m = fmul float %y, %k
  store float %m, ptr %o
  br label %join
join:
  store float %y, ptr %q
  %v1 = fadd reassoc <2 x float> %v, splat (float 1.0)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr noalias %p, ptr noalias %o, float noundef %s, float noundef %k) {
entry:
  %w = insertelement <2 x float> zeroinitializer, float %s, i64 0
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %v = phi <2 x float> [ %w, %entry ], [ %v1, %join ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  %x = extractelement <2 x float> %v, i64 0
  %y = fadd reassoc float %s, 7.0
  %c = icmp eq i64 %i, 5
  br i1 %c, label %yes, label %join
yes:
  %m = fmul float %y, %k
  store float %m, ptr %o
  br label %join
join:
  store float %y, ptr %q
  %v1 = fadd reassoc <2 x float> %v, splat (float 1.0)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
