; EXPECT: correct unknown unsupported
; WHY: with.overflow on i1 gave an Integer where a Bit is needed
define float @src(ptr noundef noalias %p, ptr noundef %q, float noundef %x, float noundef %y, i64 noundef %n, i32 noundef %k) {
entry:
  %h = and i64 %n, 4094
  %m = add i64 %h, 2
  br label %l
l:
  %i = phi i64 [0, %entry], [%j, %latch]
  %a = getelementptr inbounds float, ptr %p, i64 %i
  %b = getelementptr inbounds float, ptr %q, i64 %i
  %u = trunc i32 %k to i1
  %r = call {i1,i1} @llvm.uadd.with.overflow(i1 %u, i1 %u)
  %z = extractvalue {i1,i1} %r, 0
  %f = select i1 %z, float %x, float %y
  store float %f, ptr %a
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
  br label %l
l:
  %i = phi i64 [0, %entry], [%j, %latch]
  %a = getelementptr inbounds float, ptr %p, i64 %i
  %b = getelementptr inbounds float, ptr %q, i64 %i
  %u = trunc i32 %k to i1
  %r = call {i1,i1} @llvm.uadd.with.overflow(i1 %u, i1 %u)
  %z = extractvalue {i1,i1} %r, 0
  %f = select i1 %z, float %x, float %y
  store float %f, ptr %a
  br label %latch
latch:
  %j = add i64 %i, 1
  %c = icmp ugt i64 %m, %j
  br i1 %c, label %l, label %e
e:
  ret float %x
}
