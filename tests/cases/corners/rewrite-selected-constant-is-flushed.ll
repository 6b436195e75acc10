; EXPECT: incorrect
; WHY: The folded constant is read as zero: with x = 2^127 and k true the source gives 1/8 and the target 0.
define float @src(float noundef %x, i1 noundef %k) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %c = select i1 %k, float 0x3BE0000000000000, float 1.0
  %m = fmul reassoc float %x, %c
  %r = fmul reassoc float %m, 0x3BE0000000000000
  ret float %r
}

define float @tgt(float noundef %x, i1 noundef %k) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %c = select i1 %k, float 0x37D0000000000000, float 0x3BE0000000000000
  %r = fmul reassoc float %x, %c
  ret float %r
}
