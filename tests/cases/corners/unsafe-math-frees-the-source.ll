; EXPECT: correct allowed unknown unsupported
; WHY: "unsafe-fp-math" lets code generation rewrite arithmetic that has no flags.
define float @src(float noundef %x) "unsafe-fp-math"="true" {
  %r = fdiv float %x, 3.0
  ret float %r
}

define float @tgt(float noundef %x) "unsafe-fp-math"="true" {
  %r = fmul float %x, 0x3FD5555560000000
  ret float %r
}
