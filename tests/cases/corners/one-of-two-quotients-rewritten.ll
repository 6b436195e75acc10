; EXPECT: allowed unknown
; WHY: a licensed rewrite, beside an equal value that is left alone; each rewritten instruction has the flag, and the new ones get just that flag; the target is what opt-22 -passes=instcombine gives
declare void @use(float)
define float @src(float noundef %a, float noundef %b, float noundef %d, i1 noundef %c) {
  br i1 %c, label %x, label %y
x:
  %u = fdiv reassoc nsz arcp float %a, %b
  %t = fdiv reassoc nsz arcp float %u, %d
  ret float %t
y:
  %v = fdiv reassoc nsz arcp float %a, %b
  call void @use(float %v)
  %s = fdiv reassoc nsz arcp float %v, %d
  ret float %s
}
define float @tgt(float noundef %a, float noundef %b, float noundef %d, i1 noundef %c) {
  br i1 %c, label %x, label %y
x:                                                ; preds = %0
  %1 = fmul reassoc nsz arcp float %b, %d
  %t = fdiv reassoc nsz arcp float %a, %1
  ret float %t
y:                                                ; preds = %0
  %v = fdiv reassoc nsz arcp float %a, %b
  call void @use(float %v)
  %s = fdiv reassoc nsz arcp float %v, %d
  ret float %s
}
