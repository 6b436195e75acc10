; LLVM 22's llc miscompiles each function here, or crashes on it. See docs/mismatches.md.
; RUN: llc -O2 -mtriple=riscv64-linux-gnu -mattr=+d -target-abi=lp64d < %s

define float @sign_of_nan_lost(double %x, double %sign) {
  %signed = call double @llvm.copysign.f64(double %x, double %sign)
  %r = fptrunc double %signed to float
  ret float %r
}

define <3 x i8> @poison_lane_spills(<3 x float> %x) {
  %r = fptoui <3 x float> %x to <3 x i8>
  ret <3 x i8> %r
}
