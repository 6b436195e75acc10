; EXPECT: correct unknown
; WHY: SROA copies nsz from the attribute to its phi, and InstCombine then makes this fabs; -O2 -ffast-math does both.
define i64 @src(double noundef %x) "no-signed-zeros-fp-math"="true" {
entry:
  %slot = alloca double
  store double %x, ptr %slot
  %y = load double, ptr %slot
  %c = fcmp nnan olt double %y, 0.0
  br i1 %c, label %negate, label %done
negate:
  %n = fneg double %x
  store double %n, ptr %slot
  br label %done
done:
  %r = load i64, ptr %slot
  ret i64 %r
}

define i64 @tgt(double noundef %x) "no-signed-zeros-fp-math"="true" {
  %r = call nsz double @llvm.fabs.f64(double %x)
  %bits = bitcast double %r to i64
  ret i64 %bits
}
