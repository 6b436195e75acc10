; LLVM 22's llc miscompiles each function here, or crashes on it. See docs/mismatches.md.
; RUN: llc -O2 -mtriple=aarch64-linux-gnu < %s

define <8 x bfloat> @ties_by_the_wrong_bit(<8 x bfloat> %x, <8 x bfloat> %y) {
  %r = fadd <8 x bfloat> %x, %y
  ret <8 x bfloat> %r
}

define <8 x float> @halves_rounded_apart(<8 x i64> %n) strictfp {
  %r = call <8 x float> @llvm.experimental.constrained.uitofp.v8f32.v8i64(<8 x i64> %n, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret <8 x float> %r
}

define <2 x fp128> @ldexp_of_quads(<2 x fp128> %x, <2 x i32> %n) {
  %r = call <2 x fp128> @llvm.ldexp.v2f128.v2i32(<2 x fp128> %x, <2 x i32> %n)
  ret <2 x fp128> %r
}

define bfloat @ldexp_of_bfloat(bfloat %x, i32 %n) {
  %r = call bfloat @llvm.ldexp.bf16.i32(bfloat %x, i32 %n)
  ret bfloat %r
}

define { bfloat, i32 } @frexp_of_bfloat(bfloat %x) {
  %r = call { bfloat, i32 } @llvm.frexp.bf16.i32(bfloat %x)
  ret { bfloat, i32 } %r
}
