; Folds for a review: see docs/folds.md.

define double @src_reciprocal(double %x, double %c) "llfp-assume"="%c is a power of two and 1 / %c is normal" {
  %r = fdiv double %x, %c
  ret double %r
}
define double @tgt_reciprocal(double %x, double %c) {
  %q = fdiv double 1.0, %c
  %r = fmul double %x, %q
  ret double %r
}

define i16 @src_round_trip(i16 %n) {
  %x = sitofp i16 %n to float
  %r = fptosi float %x to i16
  ret i16 %r
}
define i16 @tgt_round_trip(i16 %n) {
  ret i16 %n
}

define float @src_times_zero(float noundef %x) {
  %r = fmul float %x, 0.0
  ret float %r
}
define float @tgt_times_zero(float noundef %x) {
  ret float 0.0
}

define i1 @src_is_huge(float %x) {
  %r = fcmp ogt float %x, 0x47EFFFFFE0000000
  ret i1 %r
}
define i1 @tgt_is_huge(float %x) {
  %bits = bitcast float %x to i32
  %r = icmp eq i32 %bits, 2139095040
  ret i1 %r
}
