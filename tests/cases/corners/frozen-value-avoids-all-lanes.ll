; EXPECT: incorrect unknown unsupported
; WHY: Four lanes may hold every value of `i2`.
define <vscale x 1 x i1> @src(<vscale x 1 x i2> noundef %v)  {
  %f = freeze i2 poison
  %i = insertelement <vscale x 1 x i2> poison, i2 %f, i32 0
  %s = shufflevector <vscale x 1 x i2> %i, <vscale x 1 x i2> poison, <vscale x 1 x i32> zeroinitializer
  %r = icmp ne <vscale x 1 x i2> %v, %s
  ret <vscale x 1 x i1> %r
}
define <vscale x 1 x i1> @tgt(<vscale x 1 x i2> noundef %v)  {
  ret <vscale x 1 x i1> splat (i1 true)
}
