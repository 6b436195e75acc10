; Each function here is made wrong by LLVM 22's `opt -passes=reassociate`. See docs/llvm-faults.md.

define float @ninf_spreads_inwards(float %x, float %y) {
  %sum = fadd reassoc nsz float %x, %y
  %r = fadd reassoc ninf nsz float 3.0, %sum
  ret float %r
}
