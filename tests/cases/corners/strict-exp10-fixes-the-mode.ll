; EXPECT: unknown unsupported
; WHY: `exp10` has no constrained form, so in strict code it need not promise the default mode.
define i32 @src(float noundef %x) strictfp {
  %r = call float @llvm.exp10.f32(float %x) strictfp
  %m = call i32 @llvm.get.rounding() strictfp
  ret i32 %m
}
define i32 @tgt(float noundef %x) strictfp {
  ret i32 1
}
