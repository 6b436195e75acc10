; EXPECT: incorrect unknown unsupported
; WHY: With w = 0 and x = 1 the source gives 15, and the target may give -15.
define float @src(float noundef %x, float noundef %w) {
  %c = call float @llvm.copysign.f32(float 3.0, float %w)
  %m = fmul reassoc float %c, %x
  %r = fmul reassoc float %m, 5.0
  ret float %r
}

define float @tgt(float noundef %x, float noundef %w) {
  %c = call nsz float @llvm.copysign.f32(float 15.0, float %w)
  %r = fmul reassoc float %c, %x
  ret float %r
}
