; EXPECT: incorrect unknown unsupported
; WHY: A flushing mode does not take the lower double from a `ppc_fp128`.
define i1 @src(ppc_fp128 noundef %x) "denormal-fp-math"="preserve-sign" {
  %a = fptrunc ppc_fp128 %x to double
  %b = fpext double %a to ppc_fp128
  %r = fcmp olt ppc_fp128 %x, %b
  ret i1 %r
}
define i1 @tgt(ppc_fp128 noundef %x) "denormal-fp-math"="preserve-sign" {
  ret i1 false
}
