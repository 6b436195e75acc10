; EXPECT: unknown unsupported
; WHY: "The rounding mode argument has no effect" on `frem`, though another mode is said to be undefined.
define i32 @src(float noundef %x) strictfp {
  %r = call  float @llvm.experimental.constrained.frem(float %x, float %x, metadata !"round.tonearest", metadata !"fpexcept.ignore") strictfp
  %m = call i32 @llvm.get.rounding() strictfp
  ret i32 %m
}
define i32 @tgt(float noundef %x) strictfp {
  ret i32 1
}
