; EXPECT: incorrect unknown
; WHY: LangRef, zeroext: the caller extends with zeros, but SystemZ's ldexp takes a sign-extended int, so n = -1 arrives as 4294967295.
target triple = "s390x-unknown-linux-gnu"

declare double @ldexp(double, i32 zeroext)

define double @src(double %x, i32 %n) {
  %r = call double @llvm.ldexp.f64.i32(double %x, i32 %n)
  ret double %r
}

define double @tgt(double %x, i32 %n) {
  %r = call double @ldexp(double %x, i32 zeroext %n) memory(none)
  ret double %r
}
