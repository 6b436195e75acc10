; EXPECT: incorrect unknown unsupported
; WHY: the target's local is dead from the start, and is written
declare void @fill(ptr)
define float @src(ptr noundef noalias %p, ptr noundef %q, float noundef %x, float noundef %y, i64 noundef %n, i32 noundef %k) {
entry:
  %h = and i64 %n, 4094
  %m = add i64 %h, 2
  %t = alloca float, align 4
  br i1 false, label %s, label %r
s:
  br label %r
r:
  br label %l
l:
  %i = phi i64 [0, %r], [%j, %latch]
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
  %t = alloca float, align 4
  br i1 false, label %s, label %r
s:
  call void @llvm.lifetime.start.p0(ptr %t)
  br label %r
r:
  br label %l
l:
  %i = phi i64 [0, %r], [%j, %latch]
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
