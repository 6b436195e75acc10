; EXPECT: incorrect unknown unsupported
; WHY: m = 4999: a[9999] is 10000 in the source; the target counts in half and sticks at 4096
define void @src(ptr noalias %a, i32 noundef %m)  {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ 0.0, %entry ], [ %x1, %loop ]
  %p = getelementptr inbounds double, ptr %a, i64 %i
  %x1 = fadd reassoc float %x, 1.0
  %d = fpext float %x1 to double
  store double %d, ptr %p, align 8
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
  %v = phi <2 x float> [ <float 0x0000000000000000, float 0x3FF0000000000000>, %entry ], [ %v1, %loop ]
  %w = phi <2 x half> [ <half 1.0, half 2.0>, %entry ], [ %w1, %loop ]
  %p = getelementptr inbounds double, ptr %a, i64 %i
  %d = fpext <2 x half> %w to <2 x double>
  store <2 x double> %d, ptr %p, align 8
  %v1 = fadd reassoc <2 x float> %v, <float 0x4000000000000000, float 0x4000000000000000>
  %w1 = fadd reassoc <2 x half> %w, <half 2.0, half 2.0>
  %next = add nuw nsw i64 %i, 2
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
