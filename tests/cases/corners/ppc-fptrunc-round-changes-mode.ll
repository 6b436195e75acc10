; EXPECT: incorrect unknown unsupported
; WHY: Rounding a `ppc_fp128` up is not rounding it down.
define float @src(ppc_fp128 noundef %x)  {
  %r = call float @llvm.fptrunc.round.f32.ppcf128(ppc_fp128 %x, metadata !"round.upward")
  ret float %r
}
define float @tgt(ppc_fp128 noundef %x)  {
  %r = call float @llvm.fptrunc.round.f32.ppcf128(ppc_fp128 %x, metadata !"round.downward")
  ret float %r
}
