; EXPECT: incorrect
; WHY: Though no argument of the caller is poison, `nnan` can give its callee one, so the `freeze` must stay.
; OPTIONS: --disable-undef-input --disable-poison-input
define float @g(float %x) {
entry:
  br label %spin
spin:
  %i = phi i8 [ 0, %entry ], [ %j, %spin ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %spin, label %done
done:
  %r = freeze float %x
  ret float %r
}
define float @f(float %a) {
  %x = fadd nnan float %a, 1.0
  %r = call float @g(float %x)
  ret float %r
}
