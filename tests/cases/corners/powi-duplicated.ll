; EXPECT: allowed incorrect unknown unsupported
; WHY: Each `powi` multiplies in an unspecified order.
define i1 @src(float noundef %x)  {
  %a = call nnan ninf float @llvm.powi.f32.i32(float %x, i32 7)
  %r = fcmp oeq float %a, %a
  ret i1 %r
}
define i1 @tgt(float noundef %x)  {
  %a = call nnan ninf float @llvm.powi.f32.i32(float %x, i32 7)
  %b = call nnan ninf float @llvm.powi.f32.i32(float %x, i32 7)
  %r = fcmp oeq float %a, %b
  ret i1 %r
}
