; EXPECT: incorrect unknown
; WHY: The source fuses or does not once and for all, and the target may choose in each iteration.
declare void @show(float)
define i8 @f(i8 noundef %n, float noundef %b, float noundef %x) {
e:
  %f = call float @llvm.fmuladd.f32(float %b, float %b, float %x)
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  %p = fdiv arcp float %f, 3.0
  call void @show(float %p)
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  ret i8 0
}
