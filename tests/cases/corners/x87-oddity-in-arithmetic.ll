; EXPECT: unknown unsupported
; WHY: LangRef gives no number to a pseudo-denormal.
define i1 @src(i80 noundef %x)  {
  %a = bitcast i80 %x to x86_fp80
  %b = fmul x86_fp80 %a, 0xK3FFF8000000000000000
  %c = bitcast x86_fp80 %b to i80
  %r = icmp eq i80 %c, 9223372036854775808
  ret i1 %r
}
define i1 @tgt(i80 noundef %x)  {
  %r = icmp eq i80 %x, 9223372036854775808
  ret i1 %r
}
