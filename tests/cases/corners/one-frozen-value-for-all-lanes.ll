; EXPECT: incorrect unknown unsupported
; WHY: All lanes but the first are equal in the source, and need not be in the target.
define <vscale x 1 x i8> @src()  {
  %f = freeze i8 poison
  %i = insertelement <vscale x 1 x i8> poison, i8 %f, i32 0
  %s = shufflevector <vscale x 1 x i8> %i, <vscale x 1 x i8> poison, <vscale x 1 x i32> zeroinitializer
  %r = insertelement <vscale x 1 x i8> %s, i8 0, i32 0
  ret <vscale x 1 x i8> %r
}
define <vscale x 1 x i8> @tgt()  {
  %s = freeze <vscale x 1 x i8> poison
  %r = insertelement <vscale x 1 x i8> %s, i8 0, i32 0
  ret <vscale x 1 x i8> %r
}
