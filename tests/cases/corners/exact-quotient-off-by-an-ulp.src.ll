; EXPECT: incorrect unknown
; WHY: The quotient is exactly 1, and no fold of the source's constants rounds.
define double @f(i8 %x) {
  %v0 = uitofp i8 %x to double
  %v1 = fsub fast double %v0, 3.000000e+00
  %v2 = fadd fast double %v1, %v1
  %v3 = fdiv fast double %v2, %v2
  ret double %v3
}
