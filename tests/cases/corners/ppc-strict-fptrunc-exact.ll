; EXPECT: incorrect unknown unsupported
; WHY: The lower double makes the conversion inexact, and it may round up.
define double @src() strictfp {
  %r = call  double @llvm.experimental.constrained.fptrunc(ppc_fp128 0xM3FF00000000000003AF0000000000000, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %r
}
define double @tgt() strictfp {
  ret double 1.0
}
