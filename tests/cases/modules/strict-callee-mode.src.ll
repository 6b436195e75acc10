; EXPECT: incorrect unknown unsupported
; WHY: The strict callee's sum may not move above a call that may change the rounding mode, though its caller is not strict.
; OPTIONS: --disable-undef-input --timeout 1
declare void @set_mode()
define float @g(float %a, float %b) strictfp {
  call void @set_mode() strictfp
  %r = call float @llvm.experimental.constrained.fadd.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @llvm.set.rounding(i32 1) strictfp
  ret float %r
}
define float @f(float %a, float %b) {
  %r = call float @g(float %a, float %b)
  ret float %r
}
