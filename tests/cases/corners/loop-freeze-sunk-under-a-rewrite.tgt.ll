declare void @show(float)
define i8 @f(i8 noundef %n, float noundef %b, float noundef %x) {
e:
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  %f = freeze float poison
  %q = call contract float @llvm.fma.f32(float %f, float %b, float %x)
  call void @show(float %q)
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  ret i8 0
}
