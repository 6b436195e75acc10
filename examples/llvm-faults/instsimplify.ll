; Each function here is made wrong by LLVM 22's `opt -passes=instsimplify`. See docs/llvm-faults.md.

define float @round_trip_skips_a_flush(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %wide = fpext float %x to double
  %r = fptrunc double %wide to float
  ret float %r
}
