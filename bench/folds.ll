; Folds with symbolic constants, for timing: llfp check bench/folds.ll --jobs 1

define double @src_reciprocal_by_mask(double %x, double %c) {
  %bc = bitcast double %c to i64
  %mc = and i64 %bc, 4503599627370495
  %pc = icmp eq i64 %mc, 0
  call void @llvm.assume(i1 %pc)
  %q = fdiv double 1.0, %c
  %nq = call i1 @llvm.is.fpclass.f64(double %q, i32 264)
  call void @llvm.assume(i1 %nq)
  %r = fdiv double %x, %c
  ret double %r
}
define double @tgt_reciprocal_by_mask(double %x, double %c) {
  %q = fdiv double 1.0, %c
  %r = fmul double %x, %q
  ret double %r
}

define double @src_reciprocal(double %x, double %c) "llfp-assume"="%c is a power of two and 1 / %c is normal" {
  %r = fdiv double %x, %c
  ret double %r
}
define double @tgt_reciprocal(double %x, double %c) {
  %q = fdiv double 1.0, %c
  %r = fmul double %x, %q
  ret double %r
}

define double @src_exact_reciprocal(double %x, double %c) "llfp-assume"="1 / %c is exact" {
  %r = fdiv double %x, %c
  ret double %r
}
define double @tgt_exact_reciprocal(double %x, double %c) {
  %q = fdiv double 1.0, %c
  %r = fmul double %x, %q
  ret double %r
}

define double @src_reciprocal_by_residue(double %x, double %c) {
  %q = fdiv double 1.0, %c
  %e = call double @llvm.fma.f64(double %q, double %c, double -1.0)
  %p = fcmp oeq double %e, 0.0
  call void @llvm.assume(i1 %p)
  %r = fdiv double %x, %c
  ret double %r
}
define double @tgt_reciprocal_by_residue(double %x, double %c) {
  %q = fdiv double 1.0, %c
  %r = fmul double %x, %q
  ret double %r
}

define double @src_two_scalings(double %x, double %c, double %d) "llfp-assume"="%c is a power of two and %d is a power of two and abs(%c) >= 1 and abs(%d) >= 1 and %c * %d is finite" {
  %a = fmul double %x, %c
  %r = fmul double %a, %d
  ret double %r
}
define double @tgt_two_scalings(double %x, double %c, double %d) {
  %k = fmul double %c, %d
  %r = fmul double %x, %k
  ret double %r
}

define double @src_two_exact_products(double %x, double %c, double %d) "llfp-assume"="%x * %c is exact and %c * %d is exact" {
  %a = fmul double %x, %c
  %r = fmul double %a, %d
  ret double %r
}
define double @tgt_two_exact_products(double %x, double %c, double %d) {
  %k = fmul double %c, %d
  %r = fmul double %x, %k
  ret double %r
}

define double @src_two_divisions(double %x, double %c, double %d) "llfp-assume"="%c is a power of two and %d is a power of two and abs(%c) <= 1 and abs(%d) <= 1 and %c * %d is normal" {
  %a = fdiv double %x, %c
  %r = fdiv double %a, %d
  ret double %r
}
define double @tgt_two_divisions(double %x, double %c, double %d) {
  %k = fmul double %c, %d
  %r = fdiv double %x, %k
  ret double %r
}

define double @src_scaling_undone(double %x, double %c) "llfp-assume"="%c is a power of two and %c >= 1 and %x * %c is finite" {
  %a = fmul double %x, %c
  %r = fdiv double %a, %c
  ret double %r
}
define double @tgt_scaling_undone(double %x, double %c) {
  %r = fadd double %x, -0.0
  ret double %r
}

define double @src_ldexp_of_one(double %x, i32 %n) "llfp-assume"="%n >= -1022 and %n <= 1023" {
  %r = call double @llvm.ldexp.f64.i32(double %x, i32 %n)
  ret double %r
}
define double @tgt_ldexp_of_one(double %x, i32 %n) {
  %c = call double @llvm.ldexp.f64.i32(double 1.0, i32 %n)
  %r = fmul double %x, %c
  ret double %r
}

define double @src_fma_of_exact_product(double %x, double %c, double %d) "llfp-assume"="%c * %d is exact" {
  %r = call double @llvm.fma.f64(double %c, double %d, double %x)
  ret double %r
}
define double @tgt_fma_of_exact_product(double %x, double %c, double %d) {
  %p = fmul double %c, %d
  %r = fadd double %p, %x
  ret double %r
}

define i1 @src_compare_widened(float %x, double %c) "llfp-assume"="%c is lossless in float" {
  %w = fpext float %x to double
  %r = fcmp olt double %w, %c
  ret i1 %r
}
define i1 @tgt_compare_widened(float %x, double %c) {
  %t = fptrunc double %c to float
  %r = fcmp olt float %x, %t
  ret i1 %r
}

define float @src_narrowed_sum(float %x, double %c) "llfp-assume"="%c is lossless in float" {
  %w = fpext float %x to double
  %a = fadd double %w, %c
  %r = fptrunc double %a to float
  ret float %r
}
define float @tgt_narrowed_sum(float %x, double %c) {
  %t = fptrunc double %c to float
  %r = fadd float %x, %t
  ret float %r
}

define float @src_narrowed_difference(float %x, double %c) "llfp-assume"="%c is lossless in float" {
  %w = fpext float %x to double
  %a = fsub double %c, %w
  %r = fptrunc double %a to float
  ret float %r
}
define float @tgt_narrowed_difference(float %x, double %c) {
  %t = fptrunc double %c to float
  %r = fsub float %t, %x
  ret float %r
}

define float @src_narrowed_product(float %x, double %c) "llfp-assume"="%c is lossless in float" {
  %w = fpext float %x to double
  %a = fmul double %w, %c
  %r = fptrunc double %a to float
  ret float %r
}
define float @tgt_narrowed_product(float %x, double %c) {
  %t = fptrunc double %c to float
  %r = fmul float %x, %t
  ret float %r
}

define float @src_narrowed_quotient(float %x, double %c) "llfp-assume"="%c is lossless in float" {
  %w = fpext float %x to double
  %a = fdiv double %w, %c
  %r = fptrunc double %a to float
  ret float %r
}
define float @tgt_narrowed_quotient(float %x, double %c) {
  %t = fptrunc double %c to float
  %r = fdiv float %x, %t
  ret float %r
}

define i1 @src_compare_converted(i32 %n, double %c) "llfp-assume"="%c is lossless in i32" {
  %w = sitofp i32 %n to double
  %r = fcmp olt double %w, %c
  ret i1 %r
}
define i1 @tgt_compare_converted(i32 %n, double %c) {
  %t = fptosi double %c to i32
  %r = icmp slt i32 %n, %t
  ret i1 %r
}

define double @src_sum_of_integers(i16 %n, double %c) "llfp-assume"="%c is lossless in i16" {
  %w = sitofp i16 %n to double
  %r = fadd double %w, %c
  ret double %r
}
define double @tgt_sum_of_integers(i16 %n, double %c) {
  %t = fptosi double %c to i32
  %e = sext i16 %n to i32
  %s = add i32 %e, %t
  %r = sitofp i32 %s to double
  ret double %r
}

define i1 @src_compare_sum(double %x, double %c) "llfp-assume"="%c is finite" {
  %w = fadd double %x, %c
  %r = fcmp oeq double %w, 0.0
  ret i1 %r
}
define i1 @tgt_compare_sum(double %x, double %c) {
  %n = fneg double %c
  %r = fcmp oeq double %x, %n
  ret i1 %r
}

define i1 @src_compare_scaled(double %x, double %c, double %d) "llfp-assume"="%c is a power of two and %c >= 1 and %d / %c is normal and %d / %c > min_normal" {
  %w = fmul double %x, %c
  %r = fcmp olt double %w, %d
  ret i1 %r
}
define i1 @tgt_compare_scaled(double %x, double %c, double %d) {
  %q = fdiv double %d, %c
  %r = fcmp olt double %x, %q
  ret i1 %r
}

define i1 @src_compare_floor(double %x, double %c) "llfp-assume"="%c is an integer" {
  %w = call double @llvm.floor.f64(double %x)
  %r = fcmp olt double %w, %c
  ret i1 %r
}
define i1 @tgt_compare_floor(double %x, double %c) {
  %r = fcmp olt double %x, %c
  ret i1 %r
}
