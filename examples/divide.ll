; One division, for llfp run: plain, and strict in the current rounding mode.

define float @plain(float %x, float %y) {
  %r = fdiv float %x, %y
  ret float %r
}

define float @strict(float %x, float %y) strictfp {
  %r = call float @llvm.experimental.constrained.fdiv.f32(float %x, float %y, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret float %r
}
