; EXPECT: incorrect unknown unsupported
; WHY: b[0..3] = 1e-40, -1, -1, 2e-40: the source gives 2e-40 or 0; another order of the reduction flushes 2e-40 first and gives 1e-40
define void @src(ptr noalias %a, ptr noalias %b, i32 noundef %m) "denormal-fp-math"="preserve-sign,ieee" {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %q = getelementptr inbounds float, ptr %b, i64 %i
  %x = load <4 x float>, ptr %q, align 4
  %e0 = extractelement <4 x float> %x, i64 0
  %e1 = extractelement <4 x float> %x, i64 1
  %e2 = extractelement <4 x float> %x, i64 2
  %e3 = extractelement <4 x float> %x, i64 3
  %m1 = call float @llvm.maximum.f32(float %e0, float %e1)
  %m2 = call float @llvm.maximum.f32(float %m1, float %e2)
  %r = call float @llvm.maximum.f32(float %m2, float %e3)
  store float %r, ptr %p, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr noalias %a, ptr noalias %b, i32 noundef %m) "denormal-fp-math"="preserve-sign,ieee" {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %q = getelementptr inbounds float, ptr %b, i64 %i
  %x = load <4 x float>, ptr %q, align 4
  %r = call float @llvm.vector.reduce.fmaximum.v4f32(<4 x float> %x)
  store float %r, ptr %p, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
