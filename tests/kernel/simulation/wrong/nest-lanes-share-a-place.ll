; EXPECT: incorrect unknown unsupported
; WHY: both lanes have one element, so the target multiplies it half as often as the source
define void @src(ptr noundef %p, i64 noundef %n) {
entry:
  br label %outer
outer:
  %i = phi i64 [ %n, %entry ], [ %j, %latch ]
  %a = getelementptr inbounds float, ptr %p, i64 %i
  br label %first
first:
  %k = phi i64 [ 0, %outer ], [ %next, %first ]
  %v = load float, ptr %a, align 4
  %t = fmul float %v, 0x3FF0010000000000
  store float %t, ptr %a, align 4
  %next = add nuw i64 %k, 1
  %more = icmp ult i64 %next, 1000
  br i1 %more, label %first, label %between
between:
  br label %second
second:
  %k2 = phi i64 [ 0, %between ], [ %next2, %second ]
  %v2 = load float, ptr %a, align 4
  %t2 = fmul float %v2, 0x3FF0010000000000
  store float %t2, ptr %a, align 4
  %next2 = add nuw i64 %k2, 1
  %more2 = icmp ult i64 %next2, 1000
  br i1 %more2, label %second, label %latch
latch:
  %j = add i64 %i, 1
  %again = icmp ult i64 %j, 100
  br i1 %again, label %outer, label %exit
exit:
  ret void
}

define void @tgt(ptr noundef %p, i64 noundef %n) {
entry:
  br label %outer
outer:
  %i = phi i64 [ %n, %entry ], [ %j, %latch ]
  %a = getelementptr inbounds [0 x float], ptr %p, <2 x i64> zeroinitializer, i64 %i
  br label %both
both:
  %k = phi i64 [ 0, %outer ], [ %next, %both ]
  %v = call <2 x float> @llvm.masked.gather(<2 x ptr> align 4 %a, <2 x i1> splat (i1 true), <2 x float> poison)
  %t = fmul <2 x float> %v, splat (float 0x3FF0010000000000)
  call void @llvm.masked.scatter(<2 x float> %t, <2 x ptr> align 4 %a, <2 x i1> splat (i1 true))
  %next = add nuw i64 %k, 1
  %more = icmp ult i64 %next, 1000
  br i1 %more, label %both, label %latch
latch:
  %j = add i64 %i, 1
  %again = icmp ult i64 %j, 100
  br i1 %again, label %outer, label %exit
exit:
  ret void
}
