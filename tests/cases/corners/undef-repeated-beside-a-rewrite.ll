; EXPECT: incorrect unknown
; WHY: LangRef: with %x undef each use may differ. No rewrite flag touches the changed instruction.
declare void @u(float)

define float @src(float %x, float noundef %y, float noundef %z) {
  %a = fadd reassoc nsz float %y, %z
  %b = fsub reassoc nsz float %a, %z
  call void @u(float %b)
  %sq = fmul float %x, %x
  call void @u(float %sq)
  %r = fmul float %x, 2.0
  ret float %r
}
define float @tgt(float %x, float noundef %y, float noundef %z) {
  %a = fadd reassoc nsz float %y, %z
  %b = fsub reassoc nsz float %a, %z
  call void @u(float %y)
  %sq = fmul float %x, %x
  call void @u(float %sq)
  %r = fadd float %x, %x
  ret float %r
}
