; EXPECT: incorrect
; WHY: The target has `arcp`, and the source has it nowhere.
define fp128 @f(fp128 %x, i8 %y) "denormal-fp-math"="positive-zero" {
  %v0 = uitofp i8 %y to fp128
  %v1 = call fp128 @llvm.ceil.f128(fp128 0xL00000000000000000000000000000000)
  %v2 = fsub fp128 %v1, 0xL0000000000000000C00E000000000000
  ret fp128 %v2
}
