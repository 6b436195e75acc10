; EXPECT: allowed unknown
; WHY: a licensed rewrite, beside an equal value that is left alone; each rewritten instruction has the flag, and the new ones get just that flag
define i1 @src(float noundef %a,float noundef %b,float noundef %d) {
e:
  %u = fadd fast float %a, %b
  %t = fsub fast float %u, %b
  %v = fadd float %a, %b
  %s = fsub float %v, %b
  %r = fcmp oeq float %t, %s
  ret i1 %r
}
define i1 @tgt(float noundef %a,float noundef %b,float noundef %d) {
e:
  %u = fadd fast float %a, %b
  %t = fsub fast float %u, %b
  %v = fadd float %a, %b
  %s = fsub float %v, %b
  %r = fcmp oeq float %a, %s
  ret i1 %r
}
