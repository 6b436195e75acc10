; EXPECT: incorrect unknown
; WHY: All uses of one `freeze` see one value, so the source shows the same number in each iteration, and the target need not.
declare void @show(float)
define i8 @f(i8 noundef %n, float noundef %b, float noundef %x) {
e:
  %f = freeze float poison
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  %p = fmul contract float %f, %b
  %q = fadd contract float %p, %x
  call void @show(float %q)
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  ret i8 0
}
