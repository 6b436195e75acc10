; EXPECT: incorrect
; WHY: With x = y = z = w = 0 the source gives 1, and the target, whose sum gains `nsz`, may give -1.
define float @src(float noundef %x, float noundef %y, float noundef %z, float noundef %w) {
  %a = fadd float %x, %y
  %c = call float @llvm.copysign.f32(float 1.0, float %a)
  %m = fadd reassoc float %c, %z
  %r = fadd reassoc float %m, %w
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y, float noundef %z, float noundef %w) {
  %a = fadd nsz float %x, %y
  %c = call float @llvm.copysign.f32(float 1.0, float %a)
  %m = fadd reassoc float %z, %w
  %r = fadd reassoc float %m, %c
  ret float %r
}
