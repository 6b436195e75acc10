; EXPECT: incorrect
; WHY: For a signalling x, `maximumnum` gives y and `maxnum` may give NaN. Regrouping the sum does not license that.
define float @src(float noundef %x, float noundef %y, float noundef %z, float noundef %w) {
  %c = call float @llvm.maximumnum.f32(float %x, float %y)
  %m = fadd reassoc float %c, %z
  %r = fadd reassoc float %m, %w
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y, float noundef %z, float noundef %w) {
  %c = call float @llvm.maxnum.f32(float %x, float %y)
  %m = fadd reassoc float %z, %w
  %r = fadd reassoc float %m, %c
  ret float %r
}
