; EXPECT: correct allowed unknown unsupported
; WHY: A callee that is not strict promises nothing about the flags, so it may gain an unused division.
; OPTIONS: --disable-undef-input
define void @g(float %x) {
entry:
  br label %spin
spin:
  %i = phi i8 [ 0, %entry ], [ %j, %spin ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %spin, label %done
done:
  ret void
}
define void @f(float %x) strictfp {
  call void @g(float %x) strictfp
  ret void
}
