; Right pairs for the mutation test. Each leans on a rule of the normaliser or of the prover.

define float @src_fused_integers(i8 %a, i8 %b) {
  %x = sitofp i8 %a to float
  %y = sitofp i8 %b to float
  %r = call float @llvm.fma.f32(float %x, float %y, float -0.0)
  ret float %r
}
define float @tgt_fused_integers(i8 %a, i8 %b) {
  %x = sitofp i8 %a to float
  %y = sitofp i8 %b to float
  %r = fmul float %x, %y
  ret float %r
}

define half @src_integer_sum(i8 %a, i8 %b) {
  %x = sitofp i8 %a to half
  %y = uitofp i8 %b to half
  %r = fsub half %x, %y
  ret half %r
}
define half @tgt_integer_sum(i8 %a, i8 %b) {
  %x = sext i8 %a to i16
  %y = zext i8 %b to i16
  %d = sub nsw i16 %x, %y
  %r = sitofp i16 %d to half
  ret half %r
}

define bfloat @src_narrowed_product(bfloat %x, bfloat %y) {
  %a = fpext bfloat %x to float
  %b = fpext bfloat %y to float
  %p = fmul float %a, %b
  %r = fptrunc float %p to bfloat
  ret bfloat %r
}
define bfloat @tgt_narrowed_product(bfloat %x, bfloat %y) {
  %r = fmul bfloat %x, %y
  ret bfloat %r
}

define x86_fp80 @src_scalings(x86_fp80 %x) {
  %d = fadd x86_fp80 %x, %x
  %r = fdiv x86_fp80 %d, 0xK3FFE8000000000000000
  ret x86_fp80 %r
}
define x86_fp80 @tgt_scalings(x86_fp80 %x) {
  %r = call x86_fp80 @llvm.ldexp.f80.i32(x86_fp80 %x, i32 2)
  ret x86_fp80 %r
}

define double @src_signless_zeros(double %x, double %y) {
  %d = fsub double %x, %y
  %r = fsub nsz double 0.0, %d
  ret double %r
}
define double @tgt_signless_zeros(double %x, double %y) {
  %r = fsub nsz double %y, %x
  ret double %r
}

define float @src_clamp(float %x) {
  %c = fcmp olt float %x, 1.0
  %r = select nnan i1 %c, float %x, float 1.0
  ret float %r
}
define float @tgt_clamp(float %x) {
  %r = call float @llvm.minimumnum.f32(float %x, float 1.0)
  ret float %r
}

define i1 @src_compared_floor(fp128 %x) {
  %f = call fp128 @llvm.floor.f128(fp128 %x)
  %r = fcmp olt fp128 %f, 0xL00000000000000000000000000000000
  ret i1 %r
}
define i1 @tgt_compared_floor(fp128 %x) {
  %r = call i1 @llvm.is.fpclass.f128(fp128 %x, i32 28)
  ret i1 %r
}

define <2 x float> @src_lanes(<2 x float> %x) {
  %n = fneg <2 x float> %x
  %r = fmul <2 x float> %n, <float 3.0, float -0.5>
  ret <2 x float> %r
}
define <2 x float> @tgt_lanes(<2 x float> %x) {
  %r = fmul <2 x float> %x, <float -3.0, float 0.5>
  ret <2 x float> %r
}

define half @src_strict_halving(half %x) strictfp {
  %r = call half @llvm.experimental.constrained.fdiv.f16(half %x, half 2.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret half %r
}
define half @tgt_strict_halving(half %x) strictfp {
  %r = call half @llvm.experimental.constrained.fmul.f16(half %x, half 0.5, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret half %r
}

define float @src_strict_signs(float %x, float %y) strictfp {
  %n = fneg float %y
  %r = call float @llvm.experimental.constrained.fadd.f32(float %x, float %n, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret float %r
}
define float @tgt_strict_signs(float %x, float %y) strictfp {
  %r = call float @llvm.experimental.constrained.fsub.f32(float %x, float %y, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret float %r
}

define float @src_moved_negation(float %x) strictfp {
  %p = call float @llvm.experimental.constrained.fmul.f32(float %x, float 3.0, metadata !"round.tonearest", metadata !"fpexcept.strict") strictfp
  %r = fneg float %p
  ret float %r
}
define float @tgt_moved_negation(float %x) strictfp {
  %r = call float @llvm.experimental.constrained.fmul.f32(float %x, float -3.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret float %r
}

define float @src_quiet_negation(float %x) strictfp {
  %p = call float @llvm.experimental.constrained.fmul.f32(float %x, float 3.0, metadata !"round.tonearest", metadata !"fpexcept.ignore") strictfp
  %r = fneg float %p
  ret float %r
}
define float @tgt_quiet_negation(float %x) strictfp {
  %r = call float @llvm.experimental.constrained.fmul.f32(float %x, float -3.0, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret float %r
}

define double @src_neutral_zero(double %x) {
  %r = fadd double %x, -0.0
  ret double %r
}
define double @tgt_neutral_zero(double %x) {
  ret double %x
}

define float @src_own_sign(float noundef %x) {
  ret float %x
}
define float @tgt_own_sign(float noundef %x) {
  %r = call float @llvm.copysign.f32(float %x, float %x)
  ret float %r
}

define float @src_spare_negation(float %x) strictfp {
  %p = call float @llvm.experimental.constrained.fmul.f32(float %x, float 3.0, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  %r = fneg float %p
  ret float %r
}
define float @tgt_spare_negation(float %x) strictfp {
  %spare = call float @llvm.experimental.constrained.fmul.f32(float %x, float -3.0, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  %p = call float @llvm.experimental.constrained.fmul.f32(float %x, float 3.0, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  %r = fneg float %p
  ret float %r
}
