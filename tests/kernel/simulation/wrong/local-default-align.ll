; EXPECT: incorrect unknown unsupported
; WHY: the target's local may be misaligned
declare void @fill(ptr)
define float @src(ptr noundef noalias %p, ptr noundef %q, float noundef %x, float noundef %y, i64 noundef %n, i32 noundef %k) {
entry:
  %h = and i64 %n, 4094
  %m = add i64 %h, 2
  %t = alloca float
  br label %l
l:
  %i = phi i64 [0, %entry], [%j, %latch]
  %a = getelementptr inbounds float, ptr %p, i64 %i
  %b = getelementptr inbounds float, ptr %q, i64 %i
  store float %x, ptr %t, align 4
  call void @fill(ptr %t)
  br label %latch
latch:
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, %m
  br i1 %c, label %l, label %e
e:
  ret float %x
}
define float @tgt(ptr noundef noalias %p, ptr noundef %q, float noundef %x, float noundef %y, i64 noundef %n, i32 noundef %k) {
entry:
  %h = and i64 %n, 4094
  %m = add i64 %h, 2
  %t = alloca float, align 1
  br label %l
l:
  %i = phi i64 [0, %entry], [%j, %latch]
  %a = getelementptr inbounds float, ptr %p, i64 %i
  %b = getelementptr inbounds float, ptr %q, i64 %i
  store float %x, ptr %t, align 4
  call void @fill(ptr %t)
  br label %latch
latch:
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, %m
  br i1 %c, label %l, label %e
e:
  ret float %x
}
