; EXPECT: incorrect
; WHY: Under `fpexcept.strict`, "any FP exception that would have been raised by the original code must be raised", before a trap too.
define void @src(float noundef %x) strictfp {
  %q = call float @llvm.experimental.constrained.fdiv.f32(float 1.0, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @llvm.trap() strictfp
  unreachable
}
define void @tgt(float noundef %x) strictfp {
  call void @llvm.trap() strictfp
  unreachable
}
