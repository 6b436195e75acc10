; EXPECT: incorrect unknown unsupported
; WHY: `nsz` does not take the lower double from a `ppc_fp128`.
define ppc_fp128 @src(ppc_fp128 noundef %x)  {
  %n = fneg nsz ppc_fp128 %x
  %r = fadd nnan nsz ppc_fp128 %n, 0xM00000000000000000000000000000000
  ret ppc_fp128 %r
}
define ppc_fp128 @tgt(ppc_fp128 noundef %x)  {
  %a = fptrunc ppc_fp128 %x to double
  %b = fpext double %a to ppc_fp128
  %r = fsub nnan ppc_fp128 0xM00000000000000000000000000000000, %b
  ret ppc_fp128 %r
}
