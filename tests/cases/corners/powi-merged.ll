; EXPECT: correct
; WHY: Two calls of `powi` may choose the same order.
define float @src(float %x, i32 %n)  {
  %a = call float @llvm.powi.f32.i32(float %x, i32 %n)
  %b = call float @llvm.powi.f32.i32(float %x, i32 %n)
  %r = fadd float %a, %b
  ret float %r
}
define float @tgt(float %x, i32 %n)  {
  %a = call float @llvm.powi.f32.i32(float %x, i32 %n)
  %r = fadd float %a, %a
  ret float %r
}
