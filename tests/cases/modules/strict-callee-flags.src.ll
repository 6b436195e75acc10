; EXPECT: incorrect unknown unsupported
; WHY: The strict callee tests the flag that its unused division raises, though its caller is not strict.
; OPTIONS: --disable-undef-input --timeout 1
declare i32 @feclearexcept(i32)
declare i32 @fetestexcept(i32)
define i32 @g(float %a) strictfp {
  %c = call i32 @feclearexcept(i32 61) strictfp
  %q = call float @llvm.experimental.constrained.fdiv.f32(float 1.0, float %a, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %r = call i32 @fetestexcept(i32 4) strictfp
  ret i32 %r
}
define i32 @f(float noundef %a) {
  %r = call i32 @g(float %a)
  ret i32 %r
}
