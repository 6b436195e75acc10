; EXPECT: incorrect
; WHY: The NaN of the source has one sign, and that of the target follows an undef %c.
define float @f(i1 %c) {
  %z = fdiv float 0.0, 0.0
  %r = select i1 %c, float %z, float %z
  ret float %r }
