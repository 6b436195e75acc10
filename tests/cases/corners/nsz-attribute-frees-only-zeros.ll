; EXPECT: incorrect
; WHY: The attribute frees the sign of a zero only: with x = -1 the source gives 1 and the target -1.
define double @src(double noundef %x) "no-signed-zeros-fp-math"="true" {
entry:
  %slot = alloca double
  store double %x, ptr %slot
  %c = fcmp nnan olt double %x, 0.0
  br i1 %c, label %negate, label %done
negate:
  %n = fneg double %x
  store double %n, ptr %slot
  br label %done
done:
  %r = load double, ptr %slot
  ret double %r
}

define double @tgt(double noundef %x) "no-signed-zeros-fp-math"="true" {
  %r = fadd double %x, 0.0
  ret double %r
}
