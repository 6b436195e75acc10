; EXPECT: unknown
; WHY: An attribute that is not known may give the source any freedom.
define float @src(float %x) "unheard-of" {
  %r = fadd float %x, 0.0
  ret float %r
}

define float @tgt(float %x) "unheard-of" {
  ret float %x
}
