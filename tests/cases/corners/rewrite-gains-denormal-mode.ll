; EXPECT: incorrect unknown unsupported
; WHY: With a subnormal x and z = w = 0 the source gives x and the target 0.
define float @src(float noundef %x, float noundef %z, float noundef %w) {
  %m = fadd reassoc float %x, %z
  %r = fadd reassoc float %m, %w
  ret float %r
}

define float @tgt(float noundef %x, float noundef %z, float noundef %w) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %m = fadd reassoc float %z, %w
  %r = fadd reassoc float %m, %x
  ret float %r
}
