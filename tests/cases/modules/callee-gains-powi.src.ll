; EXPECT: incorrect unknown unsupported
; WHY: `llvm.powi` may multiply in any order, so it need not give what `llvm.pow` does.
; OPTIONS: --disable-undef-input --timeout 1
define float @g(float %a) {
  %r = call float @llvm.pow.f32(float %a, float 5.0)
  ret float %r
}
define float @f(float %a) {
  %r = call float @g(float %a)
  ret float %r
}
