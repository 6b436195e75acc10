; EXPECT: correct
; WHY: The source may give the zero the sign of `%y`, whatever the other arm is.
define float @src(float %y, i1 %c)  {
  %f = fadd nsz float %y, 0.0
  %r = select i1 %c, float %f, float undef
  ret float %r
}
define float @tgt(float %y, i1 %c)  {
  %r = select i1 %c, float %y, float undef
  ret float %r
}
