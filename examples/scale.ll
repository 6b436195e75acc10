; For llfp opt, and for llfp check --passes.

define float @scale(float %x, float %y) {
  %same = fmul float %x, 1.0
  %zero = fmul nnan nsz float %y, 0.0
  %r = fadd nsz float %same, %zero
  ret float %r
}
