; EXPECT: allowed
; WHY: The 3 of the integer sum is folded into the one constant, which is then rounded.
define float @src(float noundef %x, i32 noundef %n) {
  %j = add nsw i32 %n, 3
  %c = sitofp i32 %j to float
  %a = fmul fast float %c, 0x3FB99999A0000000
  %r = fadd fast float %a, %x
  ret float %r
}

define float @tgt(float noundef %x, i32 noundef %n) {
  %c = sitofp i32 %n to float
  %a = fmul fast float %c, 0x3FB99999A0000000
  %b = fadd fast float %x, 0x3FD3333340000000
  %r = fadd fast float %a, %b
  ret float %r
}
