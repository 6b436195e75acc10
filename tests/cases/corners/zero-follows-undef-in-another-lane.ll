; EXPECT: incorrect unknown unsupported
; WHY: The source's zero has one sign, and the target's another at each use of an undef `%x`.
define float @src(float %x)  {
  %v = insertelement <2 x float> zeroinitializer, float %x, i32 1
  %s = fadd nsz <2 x float> %v, zeroinitializer
  %e = extractelement <2 x float> %s, i32 0
  %b = bitcast float %x to i32
  %z = and i32 %b, 0
  %i = bitcast float %e to i32
  %o = or i32 %i, %z
  %r = bitcast i32 %o to float
  ret float %r
}
define float @tgt(float %x)  {
  %r = call float @llvm.copysign.f32(float 0.0, float %x)
  ret float %r
}
