; LLVM 22's `opt -passes=instcombine` makes invalid IR of this function. See docs/llvm-faults.md.

define nofpclass(nan inf psub pnorm) float @use_before_definition(half %x) {
  %zero = fmul half %x, 0.0
  %r = fpext half %zero to float
  ret float %r
}
