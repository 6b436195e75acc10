; EXPECT: incorrect
; WHY: Two unnormals differ in their bits, though arithmetic reads both as one NaN.
define x86_fp80 @src(i80 noundef %x)  {
  %a = and i80 %x, 255
  %b = or i80 %a, 18446744073709551616
  %r = bitcast i80 %b to x86_fp80
  ret x86_fp80 %r
}
define x86_fp80 @tgt(i80 noundef %x)  {
  %a = and i80 %x, 255
  %b = or i80 %a, 55340232221128654848
  %r = bitcast i80 %b to x86_fp80
  ret x86_fp80 %r
}
