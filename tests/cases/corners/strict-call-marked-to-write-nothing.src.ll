; EXPECT: unknown
; WHY: A call that writes nothing may be deleted, and the flags that it raises go with it.
declare double @rint(double) nounwind willreturn
define void @f(double noundef %x) strictfp {
  %r = call double @rint(double %x) strictfp
  ret void
}
