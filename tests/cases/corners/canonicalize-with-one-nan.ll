; EXPECT: unknown unsupported
; WHY: An environment with a single canonical NaN does not keep the payload.
define float @src()  {
  %r = call float @llvm.canonicalize.f32(float 0x7FF8000020000000)
  ret float %r
}
define float @tgt()  {
  ret float 0x7FF8000020000000
}
target triple = "riscv64-unknown-linux-gnu"
