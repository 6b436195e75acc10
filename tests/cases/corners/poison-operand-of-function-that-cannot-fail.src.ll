; EXPECT: allowed
; WHY: `cbrt` has no error to report, so it leaves `errno` alone even for a poison operand.
target triple = "x86_64-unknown-linux-gnu"
declare float @cbrtf(float)
define float @f(float %x) {
  %r = call fast float @llvm.pow.f32(float %x, float 0x3FD5555560000000)
  ret float %r
}
