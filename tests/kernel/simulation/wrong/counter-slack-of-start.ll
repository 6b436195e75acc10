; EXPECT: incorrect unknown unsupported
; WHY: m = 1: a[2] is 12345675 in the source and 12345674 in the target, which steps by -3 for -2; nothing rounds
define void @src(ptr noalias %a, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ 0x41678C29A0000000, %entry ], [ %x1, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  store float %x, ptr %p, align 4
  %x1 = fadd reassoc float %x, 0xBFF0000000000000
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr noalias %a, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = phi <2 x float> [ <float 0x41678C29A0000000, float 0x41678C2980000000>, %entry ], [ %v1, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  store <2 x float> %v, ptr %p, align 4
  %v1 = fadd reassoc <2 x float> %v, <float 0xC008000000000000, float 0xC008000000000000>
  %next = add nuw nsw i64 %i, 2
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
