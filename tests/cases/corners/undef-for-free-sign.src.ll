; EXPECT: incorrect
; WHY: Where %x is either zero at each use, the source gives the one zero that `nsz` has chosen.
define float @f(float %x, float noundef %y) {
  %c = fcmp oeq float %x, 0.0
  %z = fmul nsz float 0.0, 1.0
  %r = select i1 %c, float %z, float %x
  ret float %r }
