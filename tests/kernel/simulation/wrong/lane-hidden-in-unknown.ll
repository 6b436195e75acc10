; EXPECT: incorrect unknown unsupported
; WHY: k = 1: lanes 0 and 1 both add to p[1], and the target adds only once
define float @src(ptr noundef noalias %p, ptr noundef %q, float noundef %x, float noundef %y, i64 noundef %n, i32 noundef %k) vscale_range(2,2) {
entry:
  %h = and i64 %n, 4088
  %kk = zext i32 %k to i64
  %m = add i64 %h, 64
  br label %l
l:
  %i = phi i64 [0, %entry], [%j, %latch]
  %a = getelementptr inbounds float, ptr %p, i64 %i
  %b = getelementptr inbounds float, ptr %q, i64 %i
  %o = and i64 %i, 1
  %u = xor i64 %o, %kk
  %ix = and i64 %u, 1
  %a2 = getelementptr inbounds float, ptr %p, i64 %i
  %at = getelementptr inbounds float, ptr %a2, i64 %ix
  %v = load float, ptr %at, align 4
  %w = fadd float %v, %x
  store float %w, ptr %at, align 4
  br label %latch
latch:
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, %m
  br i1 %c, label %l, label %e
e:
  ret float %x
}
define float @tgt(ptr noundef noalias %p, ptr noundef %q, float noundef %x, float noundef %y, i64 noundef %n, i32 noundef %k) vscale_range(2,2) {
entry:
  %vs = call i64 @llvm.vscale.i64()
  %vl = shl i64 %vs, 1
  %h = and i64 %n, 4088
  %big = add i64 %h, 64
  %r = urem i64 %big, %vl
  %m = sub i64 %big, %r
  %st = call <vscale x 2 x i64> @llvm.stepvector()
  %kk = zext i32 %k to i64
  %ks0 = insertelement <vscale x 2 x i64> poison, i64 %kk, i64 0
  %ks = shufflevector <vscale x 2 x i64> %ks0, <vscale x 2 x i64> poison, <vscale x 2 x i32> zeroinitializer
  %xs0 = insertelement <vscale x 2 x float> poison, float %x, i64 0
  %xs = shufflevector <vscale x 2 x float> %xs0, <vscale x 2 x float> poison, <vscale x 2 x i32> zeroinitializer
  %o = and <vscale x 2 x i64> %st, splat (i64 1)
  %u = xor <vscale x 2 x i64> %o, %ks
  br label %l
l:
  %i = phi i64 [0, %entry], [%j, %l]
  %a = getelementptr inbounds float, ptr %p, i64 %i
  %b = getelementptr inbounds float, ptr %q, i64 %i
  %is0 = insertelement <vscale x 2 x i64> poison, i64 %i, i64 0
  %is = shufflevector <vscale x 2 x i64> %is0, <vscale x 2 x i64> poison, <vscale x 2 x i32> zeroinitializer
  %iv = add <vscale x 2 x i64> %is, %st
  %ix = and <vscale x 2 x i64> %u, splat (i64 1)
  %a2 = getelementptr inbounds float, ptr %p, <vscale x 2 x i64> %iv
  %at = getelementptr inbounds float, <vscale x 2 x ptr> %a2, <vscale x 2 x i64> %ix
  %v = call <vscale x 2 x float> @llvm.masked.gather(<vscale x 2 x ptr> align 4 %at, <vscale x 2 x i1> splat (i1 true), <vscale x 2 x float> poison)
  %w = fadd <vscale x 2 x float> %v, %xs
  call void @llvm.masked.scatter(<vscale x 2 x float> %w, <vscale x 2 x ptr> align 4 %at, <vscale x 2 x i1> splat (i1 true))
  %j = add i64 %i, %vl
  %c = icmp eq i64 %j, %m
  br i1 %c, label %mid, label %l
mid:
  br label %e
e:
  ret float %x
}
