; EXPECT: incorrect
; WHY: The reciprocal is subnormal and so read as zero: with x = 2^127 the source gives 2/3 and the target 0.
define float @src(float noundef %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = fdiv arcp float %x, 0x47E8000000000000
  ret float %r
}

define float @tgt(float noundef %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = fmul arcp float %x, 0x37F5555580000000
  ret float %r
}
