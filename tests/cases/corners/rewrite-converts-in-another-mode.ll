; EXPECT: incorrect unknown unsupported
; WHY: With n = 2^24 + 1, y = 1 and z = 0 the source gives 2^24 from the default mode, and the target 2^24 + 2.
define float @src(float noundef %y, float noundef %z, i32 noundef %n) strictfp {
  %c = call float @llvm.experimental.constrained.sitofp.f32.i32(i32 %n, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  call void @llvm.set.rounding(i32 2) strictfp
  %a = call contract float @llvm.experimental.constrained.fmul.f32(float %c, float %y, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  %r = call contract float @llvm.experimental.constrained.fadd.f32(float %a, float %z, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret float %r
}

define float @tgt(float noundef %y, float noundef %z, i32 noundef %n) strictfp {
  call void @llvm.set.rounding(i32 2) strictfp
  %c = call float @llvm.experimental.constrained.sitofp.f32.i32(i32 %n, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  %r = call contract float @llvm.experimental.constrained.fma.f32(float %c, float %y, float %z, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret float %r
}
