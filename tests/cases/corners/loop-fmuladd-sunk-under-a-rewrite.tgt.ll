declare void @show(float)
define i8 @f(i8 noundef %n, float noundef %b, float noundef %x) {
e:
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  %f = call float @llvm.fmuladd.f32(float %b, float %b, float %x)
  %p = fmul arcp float %f, 0x3FD5555560000000
  call void @show(float %p)
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  ret i8 0
}
