; EXPECT: unknown unsupported
; WHY: LangRef does not say whether a reduction of one lane flushes.
define float @src(<1 x float> noundef %x) "denormal-fp-math"="preserve-sign" {
  %r = extractelement <1 x float> %x, i32 0
  ret float %r
}
define float @tgt(<1 x float> noundef %x) "denormal-fp-math"="preserve-sign" {
  %r = call float @llvm.vector.reduce.fmax.v1f32(<1 x float> %x)
  ret float %r
}
