; Each function here is made wrong by LLVM 22's `opt -passes=attributor`. See docs/llvm-faults.md.

define double @minnum_taken_for_a_number(double %x, double nofpclass(nan) %y) {
  %r = call double @llvm.minnum.f64(double %x, double %y)
  ret double %r
}

define double @minnum_flushes(double nofpclass(zero) %x, double nofpclass(zero) %y) "denormal-fp-math"="ieee,preserve-sign" {
  %r = call double @llvm.minnum.f64(double %x, double %y)
  ret double %r
}

define double @widening_quiets(half nofpclass(qnan) %x) {
  %r = fpext half %x to double
  ret double %r
}

define double @noundef_despite_condition(i1 %which) {
  %r = select i1 %which, double 2.0, double 3.0
  ret double %r
}

define void @class_carried_to_another_call(double %x) {
  call void @take(double nofpclass(inf) %x)
  call void @take(double %x)
  ret void
}

define float @poison_becomes_unreachable(float %x, float %y) {
  %test = fcmp ord float %x, poison
  %r = select i1 %test, float %x, float %y
  ret float %r
}

define i1 @comparison_with_undef(float %x) {
  %r = fcmp uge float %x, undef
  ret i1 %r
}

declare void @take(double) nounwind willreturn
