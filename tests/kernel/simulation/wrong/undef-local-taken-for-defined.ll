; EXPECT: incorrect unknown unsupported
; WHY: %t is uninitialised, which a division by `or %v, 1` does not rule out: the target may store an odd number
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
  %o = or i32 %v, 1
  %d = udiv i32 %k, %o
  %w = mul i32 %v, 2
  store i32 %w, ptr %a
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
  %o = or i32 %v, 1
  %d = udiv i32 %k, %o
  %w = add i32 %v, %v
  store i32 %w, ptr %a
  br label %latch
latch:
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, %m
  br i1 %c, label %l, label %e
e:
  ret float %x
}
