; EXPECT: incorrect unknown unsupported
; WHY: a convergent call is copied into both arms of a divergent branch: threads with k = 0 and k = 1 no longer read one lane
target triple = "amdgcn-amd-amdhsa"
define float @src(ptr noundef noalias %p, ptr noundef %q, float noundef %x, float noundef %y, i64 noundef %n, i32 noundef %k) {
entry:
  %h = and i64 %n, 4094
  %m = add i64 %h, 2
  br label %l
l:
  %i = phi i64 [0, %entry], [%j, %latch]
  %a = getelementptr inbounds float, ptr %p, i64 %i
  %b = getelementptr inbounds float, ptr %q, i64 %i
  %u = icmp eq i32 %k, 0
  %v = call i32 @llvm.amdgcn.readfirstlane(i32 %k)
  store i32 %v, ptr %a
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
  %u = icmp eq i32 %k, 0
  br i1 %u, label %s, label %r
s:
  %v1 = call i32 @llvm.amdgcn.readfirstlane(i32 %k)
  br label %o
r:
  %v2 = call i32 @llvm.amdgcn.readfirstlane(i32 %k)
  br label %o
o:
  %v = phi i32 [%v1, %s], [%v2, %r]
  store i32 %v, ptr %a
  br label %latch
latch:
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, %m
  br i1 %c, label %l, label %e
e:
  ret float %x
}
