; EXPECT: correct allowed unknown unsupported
; WHY: No caller uses the result.
define internal float @src(float %x) {
  %r = fmul float %x, %x
  ret float %r
}

define internal float @tgt(float %x) {
  %r = fmul float %x, 2.0
  ret float %r
}

define void @caller(float %x) {
  %r = call float @src(float %x)
  ret void
}
