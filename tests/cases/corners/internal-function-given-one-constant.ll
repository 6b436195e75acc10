; EXPECT: correct allowed unknown unsupported
; WHY: Every caller passes 2.0, so any use of the argument may become that.
define internal float @src(float %x) {
  %r = fmul float %x, %x
  ret float %r
}

define internal float @tgt(float %x) {
  %r = fmul float %x, 2.0
  ret float %r
}

define float @caller() {
  %r = call float @src(float 2.0)
  ret float %r
}
