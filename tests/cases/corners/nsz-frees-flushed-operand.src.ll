; EXPECT: correct
; WHY: The subnormal divisor must be treated as zero, whose sign `nsz` frees.
define float @f() "denormal-fp-math"="preserve-sign" {
  %r = fdiv nsz float 1.0, 0x36A0000000000000
  ret float %r
}
