; Each function here is made wrong by LLVM 22's `opt -passes=instcombine`. See docs/llvm-faults.md.

define float @flag_on_outer_only(float %x) {
  %triple = fmul float %x, 3.0
  %r = fmul reassoc float %triple, 7.0
  ret float %r
}

define double @tangent_under_contract(double %angle) {
  %t = call contract double @llvm.tan.f64(double %angle)
  %c = call contract double @llvm.cos.f64(double %angle)
  %r = fmul contract double %t, %c
  ret double %r
}

define double @logarithm_of_power(double %base, double %n) {
  %p = call fast double @llvm.pow.f64(double %base, double %n)
  %r = call fast double @llvm.log.f64(double %p)
  ret double %r
}

define double @square_leaves_the_root(double %side, double %factor) {
  %square = fmul fast double %side, %side
  %scaled = fmul fast double %square, %factor
  %r = call fast double @llvm.sqrt.f64(double %scaled)
  ret double %r
}

define double @scalings_wrap(double %x, i32 %m, i32 %n) {
  %p = call reassoc double @llvm.ldexp.f64.i32(double %x, i32 %m)
  %r = call reassoc double @llvm.ldexp.f64.i32(double %p, i32 %n)
  ret double %r
}

define float @exponent_not_rounded(float %base, i30 %n) {
  %rounded = uitofp i30 %n to float
  %r = call afn float @llvm.pow.f32(float %base, float %rounded)
  ret float %r
}

define double @negation_lends_its_flags(double %x) {
  %quotient = fdiv double 3.0, %x
  %r = fneg fast double %quotient
  ret double %r
}

define double @error_bound_moves_to_the_root(double %x, ptr %square, ptr %root) {
  %s = call reassoc nnan ninf nsz double @llvm.sqrt.f64(double %x)
  %r = fdiv reassoc ninf arcp double 1.0, %s, !fpmath !{float 2.5}
  %product = fmul reassoc double %r, %r
  store double %product, ptr %square
  %quotient = fdiv reassoc double %x, %s, !fpmath !{float 4.0}
  store double %quotient, ptr %root
  ret double %r
}

define double @exponents_wrap(double %base, i32 %m, i32 %n) {
  %p = call reassoc double @llvm.powi.f64.i32(double %base, i32 %m)
  %q = call reassoc double @llvm.powi.f64.i32(double %base, i32 %n)
  %r = fmul reassoc double %p, %q
  ret double %r
}

define float @power_of_eight(float %n) {
  %r = call float @powf(float 8.0, float %n) memory(none)
  ret float %r
}

define double @signalling_nan_escapes(double %x) strictfp {
  %r = call double @llvm.experimental.constrained.fmul.f64(double %x, double 1.0, metadata !"round.tonearest", metadata !"fpexcept.ignore") strictfp
  ret double %r
}

define double @dynamic_rounding_forgotten() strictfp {
  %r = call double @llvm.experimental.constrained.fsub.f64(double 2.0, double 2.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %r
}

define double @select_becomes_maxnum(double %level) {
  %above = fcmp ogt double %level, 4.0
  %r = select nnan nsz i1 %above, double %level, double 4.0
  ret double %r
}

define double @maxnum_taken_for_positive(double %level) {
  %m = call double @llvm.maxnum.f64(double %level, double 4.0)
  %r = call double @llvm.fabs.f64(double %m)
  ret double %r
}

define double @fmod_gains_nnan(double nofpclass(inf) %x) {
  %r = call double @fmod(double %x, double 5.0)
  ret double %r
}

define double @errno_lost(double %x) {
  %r = call double @pow(double %x, double 2.0)
  ret double %r
}

define double @fdim_of_infinities() {
  %r = call double @fdim(double 0x7FF0000000000000, double 0x7FF0000000000000) memory(none)
  ret double %r
}

define double @scalings_down_merged(double %x, i32 %m, i32 %n) {
  %a = or i32 %m, -16
  %b = or i32 %n, -16
  %once = call double @llvm.ldexp.f64.i32(double %x, i32 %a)
  %r = call double @llvm.ldexp.f64.i32(double %once, i32 %b)
  ret double %r
}

define double @nan_chosen_twice(i1 %which, double %x, i32 %m, i32 %n, ptr %out) {
  %a = call double @llvm.ldexp.f64.i32(double %x, i32 %m)
  store double %a, ptr %out
  %b = call double @llvm.ldexp.f64.i32(double %x, i32 %n)
  %r = select i1 %which, double %a, double %b
  ret double %r
}

define double @root_with_nsz_taken_for_positive(double %x) {
  %root = call nnan nsz double @llvm.sqrt.f64(double %x)
  %r = call double @llvm.fabs.f64(double %root)
  ret double %r
}

define i128 @mask_of_two_doubles(ppc_fp128 %x) {
  %bits = bitcast ppc_fp128 %x to i128
  %r = and i128 %bits, u0x7FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF
  ret i128 %r
}

define float @remainder_of_undef() {
  %r = frem float undef, undef
  ret float %r
}

define float @cosine_of_undef() {
  %r = call float @llvm.cos.f32(float undef)
  ret float %r
}

define nofpclass(nan) float @guard_dropped_before_noundef(i1 %unknown, float %x, float %y) {
  %scale = select i1 %unknown, float 0x7FF8000000000000, float %x
  %product = fmul float %scale, %y
  %r = call float @llvm.exp2.f32(float noundef %product)
  %flat = fcmp oeq float %y, 0.0
  %sign = fcmp ueq float %scale, 0.0
  %edge = select i1 %sign, float 0x7FF8000000000000, float 0.0
  %out = select i1 %flat, float %edge, float %r
  ret float %out
}

define double @errno_gained(i32 %n) {
  %real = sitofp i32 %n to double
  %r = call double @exp2(double %real) memory(read)
  ret double %r
}

define float @negation_lends_ninf(float %x, float %y) {
  %quotient = fdiv float %x, %y
  %r = fneg ninf float %quotient
  ret float %r
}

define float @narrowing_keeps_ninf(float %x) {
  %wide = fpext float %x to double
  %square = fmul ninf double %wide, %wide
  %r = fptrunc double %square to float
  ret float %r
}

define float @scalings_down_wrap(float %x) {
  %p = call float @llvm.ldexp.f32.i32(float %x, i32 -2147483648)
  %r = call float @llvm.ldexp.f32.i32(float %p, i32 -2147483648)
  ret float %r
}

define float @subnormal_scale(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = call float @llvm.ldexp.f32.i32(float %x, i32 -129)
  ret float %r
}

define float @negation_crosses_a_flush(float %x, float %y) "denormal-fp-math"="ieee,positive-zero" {
  %product = fmul float %y, %x
  %r = fneg float %product
  ret float %r
}

define float @sine_gains_errno(float %x) {
  %negated = fneg float %x
  %unused = call float @sinf(float %negated) memory(none)
  ret float %x
}

declare double @exp2(double)
declare float @powf(float, float)
declare double @pow(double, double)
declare double @fmod(double, double)
declare double @fdim(double, double)
declare float @sinf(float)
