declare double @rint(double) nounwind willreturn
define void @f(double noundef %x) strictfp {
  %r = call double @rint(double %x) strictfp memory(none)
  ret void
}
