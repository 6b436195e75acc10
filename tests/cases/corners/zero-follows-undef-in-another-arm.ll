; EXPECT: incorrect unknown unsupported
; WHY: The source's zero has one sign, and the target's another at each use of an undef `%x`.
define float @src(float %x)  {
  %z = select nsz i1 true, float 0.0, float %x
  %u = bitcast float %x to i32
  %w = and i32 %u, 0
  %i = bitcast float %z to i32
  %o = or i32 %i, %w
  %r = bitcast i32 %o to float
  ret float %r
}
define float @tgt(float %x)  {
  %r = call float @llvm.copysign.f32(float 0.0, float %x)
  ret float %r
}
