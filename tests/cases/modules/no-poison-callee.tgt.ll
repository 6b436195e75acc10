define float @g(float %x) {
entry:
  br label %spin
spin:
  %i = phi i8 [ 0, %entry ], [ %j, %spin ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %spin, label %done
done:
  ret float %x
}
define float @f(float %a) {
  %x = fadd nnan float %a, 1.0
  %r = call float @g(float %x)
  ret float %r
}
