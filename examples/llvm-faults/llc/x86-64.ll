; LLVM 22's llc miscompiles each function here, or crashes on it. See docs/mismatches.md.
; RUN: llc -O2 -mtriple=x86_64-linux-gnu < %s

define { <2 x double>, <2 x i32> } @exponents_not_returned(<2 x double> %x) {
  %r = call { <2 x double>, <2 x i32> } @llvm.frexp.v2f64.v2i32(<2 x double> %x)
  ret { <2 x double>, <2 x i32> } %r
}

define <4 x double> @zero_converts_to_negative(<4 x i32> %n) strictfp {
  %r = call <4 x double> @llvm.experimental.constrained.uitofp.v4f64.v4i32(<4 x i32> %n, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret <4 x double> %r
}

define <3 x double> @third_lane_quieted(<3 x double> %x) {
  ret <3 x double> %x
}

define float @select_flushes(float %x, float %y) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %less = fcmp olt float %x, %y
  %r = select i1 %less, float %x, float %y
  ret float %r
}

define <2 x float> @canonicalize_two_floats(<2 x float> %x) {
  %r = call <2 x float> @llvm.canonicalize.v2f32(<2 x float> %x)
  ret <2 x float> %r
}

define { half, half } @modf_of_half(half %x) {
  %r = call { half, half } @llvm.modf.f16(half %x)
  ret { half, half } %r
}

define <4 x double> @strict_ldexp_of_vector(<4 x double> %x, <4 x i32> %n) strictfp {
  %r = call <4 x double> @llvm.experimental.constrained.ldexp.v4f64.v4i32(<4 x double> %x, <4 x i32> %n, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret <4 x double> %r
}

define <2 x i1> @strict_comparison_of_quads(<2 x fp128> %x, <2 x fp128> %y) strictfp {
  %r = call <2 x i1> @llvm.experimental.constrained.fcmp.v2f128(<2 x fp128> %x, <2 x fp128> %y, metadata !"ugt", metadata !"fpexcept.strict") strictfp
  ret <2 x i1> %r
}
