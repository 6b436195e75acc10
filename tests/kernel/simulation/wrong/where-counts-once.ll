; EXPECT: incorrect unknown unsupported
; WHY: a = {1, 1}, init = 0, m = 0: the source returns 2 and the target 4
define float @src(ptr %a, float noundef %init, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi float [ %init, %entry ], [ %s1, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %p, align 4
  %c = fcmp ogt float %x, 0.0
  %t = fadd reassoc float %s, %x
  %s1 = select i1 %c, float %t, float %s
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %s1
}
define float @tgt(ptr %a, float noundef %init, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  %f = insertelement <2 x float> <float 0x8000000000000000, float 0x8000000000000000>, float %init, i64 0
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi <2 x float> [ %f, %entry ], [ %s1, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %x = load <2 x float>, ptr %p, align 4
  %c = fcmp ogt <2 x float> %x, zeroinitializer
  %t = fadd reassoc <2 x float> %s, %x
  %z = select <2 x i1> %c, <2 x float> %x, <2 x float> zeroinitializer
  %u = fadd reassoc <2 x float> %t, %z
  %s1 = select <2 x i1> %c, <2 x float> %u, <2 x float> %s
  %next = add nuw nsw i64 %i, 2
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %l0 = extractelement <2 x float> %s1, i64 0
  %l1 = extractelement <2 x float> %s1, i64 1
  %r = fadd reassoc float %l0, %l1
  ret float %r
}
