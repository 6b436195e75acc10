define fp128 @f(fp128 %x, i8 %y) "denormal-fp-math"="positive-zero" {
  %v1 = tail call fp128 @llvm.ceil.f128(fp128 0xL00000000000000000000000000000000)
  %v2 = fadd arcp fp128 %v1, 0xL0000000000000000400E000000000000
  ret fp128 %v2
}
