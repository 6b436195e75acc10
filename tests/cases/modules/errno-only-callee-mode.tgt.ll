declare double @sqrt(double) memory(errnomem: write) nounwind willreturn
define double @g(double %x) strictfp memory(errnomem: write) nounwind {
entry:
  br label %spin
spin:
  %i = phi i8 [ 0, %entry ], [ %j, %spin ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %spin, label %done
done:
  %r = call double @sqrt(double %x) strictfp
  ret double %r
}
define double @f(double %x) strictfp {
  %r = call double @g(double %x) strictfp
  call void @llvm.set.rounding(i32 2) strictfp
  ret double %r
}
