; EXPECT: incorrect unknown unsupported
; WHY: a[0] = 1e-45, b[0] = -1: the source stores 1e-45 and the target 0.0
define void @src(ptr noalias %a, ptr noalias %b, i32 noundef %m) "denormal-fp-math"="preserve-sign,preserve-sign" {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %q = getelementptr inbounds float, ptr %b, i64 %i
  %x = load float, ptr %p, align 4
  %y = load float, ptr %q, align 4
  %c = fcmp nnan ogt float %x, %y
  %r = select nsz i1 %c, float %x, float %y
  store float %r, ptr %p, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr noalias %a, ptr noalias %b, i32 noundef %m) "denormal-fp-math"="preserve-sign,preserve-sign" {
entry:
  %h = zext i32 %m to i64
  %h1 = add nuw nsw i64 %h, 1
  %n = shl nuw nsw i64 %h1, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %q = getelementptr inbounds float, ptr %b, i64 %i
  %x = load float, ptr %p, align 4
  %y = load float, ptr %q, align 4
  %r = call nnan nsz float @llvm.maxnum.f32(float %x, float %y)
  store float %r, ptr %p, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
