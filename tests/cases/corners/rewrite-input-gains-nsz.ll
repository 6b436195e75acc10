; EXPECT: incorrect
; WHY: With x = y = w = -0 and z = 1 the source gives -0 and the target may give +0. `contract` frees no zero.
define float @src(float noundef %x, float noundef %y, float noundef %z, float noundef %w) {
  %a = fadd float %x, %y
  %m = fmul contract float %a, %z
  %r = fadd contract float %m, %w
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y, float noundef %z, float noundef %w) {
  %a = fadd nsz float %x, %y
  %r = call contract float @llvm.fma.f32(float %a, float %z, float %w)
  ret float %r
}
