; EXPECT: incorrect
; WHY: With x = y = 0 the results differ by 1, and the source has no constants to fold.
define float @src(float noundef %x, float noundef %y) {
  %m = fadd reassoc float %x, 16777215.0
  %r = fadd reassoc float %m, %y
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y) {
  %m = fadd reassoc float %x, %y
  %r = fadd reassoc float %m, 16777214.0
  ret float %r
}
