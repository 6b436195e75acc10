; EXPECT: incorrect unknown unsupported
; WHY: %t is uninitialised: the target may store an odd number
target datalayout = "e-p5:32:32-A5"
define float @src(ptr noundef noalias %p, ptr noundef %q, float noundef %x, float noundef %y, i64 noundef %n, i32 noundef %k) {
entry:
  %h = and i64 %n, 4094
  %m = add i64 %h, 2
  %t = alloca i32, align 4, addrspace(5)
  %g = addrspacecast ptr addrspace(5) %t to ptr
  br label %l
l:
  %i = phi i64 [0, %entry], [%j, %latch]
  %a = getelementptr inbounds float, ptr %p, i64 %i
  %b = getelementptr inbounds float, ptr %q, i64 %i
  %v = load i32, ptr %g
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
  %t = alloca i32, align 4, addrspace(5)
  %g = addrspacecast ptr addrspace(5) %t to ptr
  br label %l
l:
  %i = phi i64 [0, %entry], [%j, %latch]
  %a = getelementptr inbounds float, ptr %p, i64 %i
  %b = getelementptr inbounds float, ptr %q, i64 %i
  %v = load i32, ptr %g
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
