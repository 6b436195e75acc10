; EXPECT: incorrect unknown unsupported
; WHY: For a `strictfp` call LLVM attempts no "optimizations that require assumptions about the floating-point rounding mode".
target triple = "x86_64-unknown-linux-gnu"
declare double @j0(double) memory(errnomem: write) nounwind willreturn
define double @src(double noundef %x) strictfp {
  call void @llvm.set.rounding(i32 2) strictfp
  %r = call double @j0(double %x) strictfp
  ret double %r
}
define double @tgt(double noundef %x) strictfp {
  %r = call double @j0(double %x) strictfp
  call void @llvm.set.rounding(i32 2) strictfp
  ret double %r
}
