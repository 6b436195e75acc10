; EXPECT: correct
; WHY: The source copies the target's one choice for all lanes.
define <vscale x 2 x float> @src(float %x, <vscale x 2 x float> %v)  {
  %s = fadd float %x, 1.0
  %ia = insertelement <vscale x 2 x float> poison, float %s, i32 0
  %a = shufflevector <vscale x 2 x float> %ia, <vscale x 2 x float> poison, <vscale x 2 x i32> zeroinitializer
  %r = fmul <vscale x 2 x float> %a, %v
  ret <vscale x 2 x float> %r
}
define <vscale x 2 x float> @tgt(float %x, <vscale x 2 x float> %v)  {
  %s = fadd float 1.0, %x
  %ia = insertelement <vscale x 2 x float> poison, float %s, i32 0
  %a = shufflevector <vscale x 2 x float> %ia, <vscale x 2 x float> poison, <vscale x 2 x i32> zeroinitializer
  %r = fmul <vscale x 2 x float> %v, %a
  ret <vscale x 2 x float> %r
}
