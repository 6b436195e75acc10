; EXPECT: incorrect unknown unsupported
; WHY: k = 0, m = 0: a[1] is 0 in the source and 3 in the target
define void @src(ptr noalias %a, i64 noundef %k, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  %s = sitofp i64 %k to float
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ 0.0, %entry ], [ %x1, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  store float %x, ptr %p, align 4
  %x1 = fadd reassoc float %x, %s
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr noalias %a, i64 noundef %k, i32 noundef %m) {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  %t = icmp eq i64 %k, 3
  br i1 %t, label %A, label %B
A:
  %sA = sitofp i64 %k to float
  %dA = fmul reassoc float %sA, 2.0
  %fA = insertelement <2 x float> zeroinitializer, float %sA, i64 1
  %hA = insertelement <2 x float> poison, float %dA, i64 0
  %gA = insertelement <2 x float> %hA, float %dA, i64 1
  br label %loopA
loopA:
  %iA = phi i64 [ 0, %A ], [ %nA, %loopA ]
  %vA = phi <2 x float> [ %fA, %A ], [ %wA, %loopA ]
  %pA = getelementptr inbounds float, ptr %a, i64 %iA
  store <2 x float> %vA, ptr %pA, align 4
  %wA = fadd reassoc <2 x float> %vA, %gA
  %nA = add nuw nsw i64 %iA, 2
  %cA = icmp ult i64 %nA, %n
  br i1 %cA, label %loopA, label %exit
B:
  %sB = sitofp i64 3 to float
  %dB = fmul reassoc float %sB, 2.0
  %fB = insertelement <2 x float> zeroinitializer, float %sB, i64 1
  %hB = insertelement <2 x float> poison, float %dB, i64 0
  %gB = insertelement <2 x float> %hB, float %dB, i64 1
  br label %loopB
loopB:
  %iB = phi i64 [ 0, %B ], [ %nB, %loopB ]
  %vB = phi <2 x float> [ %fB, %B ], [ %wB, %loopB ]
  %pB = getelementptr inbounds float, ptr %a, i64 %iB
  store <2 x float> %vB, ptr %pB, align 4
  %wB = fadd reassoc <2 x float> %vB, %gB
  %nB = add nuw nsw i64 %iB, 2
  %cB = icmp ult i64 %nB, %n
  br i1 %cB, label %loopB, label %exit
exit:
  ret void
}
