; EXPECT: incorrect unknown unsupported
; WHY: LangRef: with %p = &errno and x < 0, the target reads through a noalias parameter what sqrt writes by another pointer, which is UB. The source never accesses *p.
declare double @sqrt(double)
define void @src(ptr noalias dereferenceable(4) %p, double %x) {
  %r = call double @sqrt(double %x)
  ret void
}
define void @tgt(ptr noalias dereferenceable(4) %p, double %x) {
  %v = load i32, ptr %p, align 1
  %r = call double @sqrt(double %x)
  ret void
}
