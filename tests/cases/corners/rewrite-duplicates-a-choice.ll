; EXPECT: incorrect unknown unsupported
; WHY: With x = y = z = 0 the source gives 2 or -2. The target chooses the sign twice, and may give 0.
define float @src(float noundef %x, float noundef %y, float noundef %z) {
  %a = fadd nsz float %x, %y
  %c = call float @llvm.copysign.f32(float 1.0, float %a)
  %m = fadd reassoc float %c, %z
  %r = fadd reassoc float %m, %c
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y, float noundef %z) {
  %a = fadd nsz float %x, %y
  %c = call float @llvm.copysign.f32(float 1.0, float %a)
  %b = fadd nsz float %x, %y
  %e = call float @llvm.copysign.f32(float 1.0, float %b)
  %m = fadd reassoc float %c, %e
  %r = fadd reassoc float %m, %z
  ret float %r
}
