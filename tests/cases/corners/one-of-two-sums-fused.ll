; EXPECT: allowed unknown
; WHY: one of two equal expressions is rewritten; each of its instructions has the flag, and the new ones get just that flag
define float @src(float noundef %a,float noundef %b,float noundef %d,i1 noundef %c) {
e:
  %u = fmul contract float %a, %b
  %t = fadd contract float %u, %d
  %v = fmul contract float %a, %b
  %s = fadd contract float %v, %d
  %r = fsub float %t, %s
  ret float %r
}
define float @tgt(float noundef %a,float noundef %b,float noundef %d,i1 noundef %c) {
e:
  %t = call float @llvm.fma.f32(float %a,float %b,float %d)
  %v = fmul contract float %a, %b
  %s = fadd contract float %v, %d
  %r = fsub float %t, %s
  ret float %r
}
