; EXPECT: incorrect
; WHY: The constant is not the nearest double to sin(1), and no error is allowed.
; OPTIONS: --disable-undef-input --max-ulp 0
declare void @use(float)
define double @f(float %a, float %b) {
  %pad0 = add i8 0, 1
  %pad1 = add i8 1, 1
  %pad2 = add i8 2, 1
  %pad3 = add i8 3, 1
  %pad4 = add i8 4, 1
  %pad5 = add i8 5, 1
  %pad6 = add i8 6, 1
  %pad7 = add i8 7, 1
  %pad8 = add i8 8, 1
  %pad9 = add i8 9, 1
  %pad10 = add i8 10, 1
  %pad11 = add i8 11, 1
  %pad12 = add i8 12, 1
  %pad13 = add i8 13, 1
  %pad14 = add i8 14, 1
  %pad15 = add i8 15, 1
  %x = call afn double @llvm.sin.f64(double 1.0)
  ret double %x
}
