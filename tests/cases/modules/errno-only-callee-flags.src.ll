; EXPECT: incorrect
; WHY: The flags that the strict callee raises are cleared in the target and stay in the source.
; OPTIONS: --disable-undef-input
declare double @sqrt(double) memory(errnomem: write) nounwind willreturn
declare i32 @feclearexcept(i32)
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
  %c = call i32 @feclearexcept(i32 61) strictfp
  %r = call double @g(double %x) strictfp
  ret double %r
}
