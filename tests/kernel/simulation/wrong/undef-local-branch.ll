; EXPECT: incorrect unknown unsupported
; WHY: %t is uninitialised: only the target branches on undef
define float @src(ptr noundef noalias %p, ptr noundef %q, float noundef %x, float noundef %y, i64 noundef %n, i32 noundef %k) {
entry:
  %h = and i64 %n, 4094
  %m = add i64 %h, 2
  %t = alloca [2 x i32], align 4
  br label %l
l:
  %i = phi i64 [0, %entry], [%j, %latch]
  %a = getelementptr inbounds float, ptr %p, i64 %i
  %b = getelementptr inbounds float, ptr %q, i64 %i
  %v = load i32, ptr %t
  %z = and i32 %v, 0
  %u = icmp eq i32 %z, 0
  br i1 %u, label %s, label %r
s:
  br label %r
r:
  store float %x, ptr %a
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
  %t = alloca [2 x i32], align 4
  br label %l
l:
  %i = phi i64 [0, %entry], [%j, %latch]
  %a = getelementptr inbounds float, ptr %p, i64 %i
  %b = getelementptr inbounds float, ptr %q, i64 %i
  %v = load i32, ptr %t
  %z = and i32 %v, 1
  %u = icmp eq i32 %z, 0
  br i1 %u, label %s, label %r
s:
  br label %r
r:
  store float %x, ptr %a
  br label %latch
latch:
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, %m
  br i1 %c, label %l, label %e
e:
  ret float %x
}
