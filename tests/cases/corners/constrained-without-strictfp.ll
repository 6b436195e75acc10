; EXPECT: unknown unsupported
; WHY: A definition with constrained operations must be `strictfp`.
define void @src(float noundef %x)  {
  %r = call  float @llvm.experimental.constrained.fdiv(float 1.0, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret void
}
define void @tgt(float noundef %x)  {
  ret void
}
