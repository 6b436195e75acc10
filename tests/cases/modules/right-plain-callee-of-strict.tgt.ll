define void @g(float %x) {
entry:
  br label %spin
spin:
  %i = phi i8 [ 0, %entry ], [ %j, %spin ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %spin, label %done
done:
  %q = fdiv float 1.0, %x
  ret void
}
define void @f(float %x) strictfp {
  call void @g(float %x) strictfp
  ret void
}
