; EXPECT: incorrect unknown
; WHY: LangRef: with %x undef each use may differ. No rewrite flag touches the changed instruction.
declare void @u(float)

define i1 @src(float %x, float noundef %y, float noundef %z) {
  %a = fadd reassoc nsz float %y, %z
  %b = fsub reassoc nsz float %a, %z
  call void @u(float %b)
  %sq = call float @llvm.maxnum.f32(float %x, float %x)
  %r = fcmp false float %x, %x
  ret i1 %r
}
define i1 @tgt(float %x, float noundef %y, float noundef %z) {
  %a = fadd reassoc nsz float %y, %z
  %b = fsub reassoc nsz float %a, %z
  call void @u(float %y)

  %r = fcmp olt float %x, %x
  ret i1 %r
}
