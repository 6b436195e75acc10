; EXPECT: allowed
; WHY: The product is fused into the sum, which `contract` licenses. Widening it changes no value.
define double @src(float noundef %x, float noundef %y, double noundef %d) {
  %m = fmul contract float %x, %y
  %e = fpext contract float %m to double
  %r = fadd contract double %e, %d
  ret double %r
}

define double @tgt(float noundef %x, float noundef %y, double noundef %d) {
  %a = fpext float %x to double
  %b = fpext float %y to double
  %r = call contract double @llvm.fma.f64(double %a, double %b, double %d)
  ret double %r
}
