; EXPECT: correct allowed unknown unsupported
; WHY: The new flag stands on a path on which the source is undefined.
define float @src(float %x, i1 noundef %c) {
  br i1 %c, label %a, label %b
a:
  unreachable
b:
  ret float %x
}

define float @tgt(float %x, i1 noundef %c) {
  br i1 %c, label %a, label %b
a:
  %r = fadd reassoc float %x, %x
  ret float %r
b:
  ret float %x
}
