; EXPECT: incorrect
; WHY: `fmuladd` may round its product, and unfusing needs `contract`.
define float @src(float noundef %x, float noundef %y, float noundef %z) {
  %s = call arcp float @llvm.fma.f32(float %x, float %y, float %z)
  %r = fdiv arcp float %s, 3.0
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y, float noundef %z) {
  %s = call arcp float @llvm.fmuladd.f32(float %x, float %y, float %z)
  %r = fmul arcp float %s, 0x3FD5555560000000
  ret float %r
}
