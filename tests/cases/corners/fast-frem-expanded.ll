; EXPECT: correct allowed unknown unsupported
; WHY: With every rewrite flag, a remainder may be computed from a quotient.
define float @src(float noundef %x, float noundef %y) {
  %r = frem fast float %x, %y
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y) {
  %d = fdiv fast float %x, %y
  %t = call fast float @llvm.trunc.f32(float %d)
  %m = fmul fast float %t, %y
  %r = fsub fast float %x, %m
  ret float %r
}
