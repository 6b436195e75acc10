; EXPECT: allowed unknown
; WHY: a licensed rewrite, beside an equal value that is left alone; each rewritten instruction has the flag, and the new ones get just that flag
define float @src(float noundef %a,float noundef %b,float noundef %d) {
e:
  %r = fdiv float 1.0, %b
  store float %r, ptr @g
  %s = fdiv arcp float %a, %b
  ret float %s
}
define float @tgt(float noundef %a,float noundef %b,float noundef %d) {
e:
  %r = fdiv float 1.0, %b
  store float %r, ptr @g
  %q = fdiv arcp float 1.0, %b
  %s = fmul arcp float %a, %q
  ret float %s
}
@g = global float 0.0
