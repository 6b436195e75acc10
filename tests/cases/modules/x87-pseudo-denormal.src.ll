; EXPECT: incorrect
; WHY: `llvm.canonicalize` changes the bits of a pseudo-denormal `x86_fp80`.
; OPTIONS: --disable-undef-input
define x86_fp80 @f() {
  %x = bitcast i80 9223372036854775808 to x86_fp80
  %r = call x86_fp80 @llvm.canonicalize.f80(x86_fp80 %x)
  ret x86_fp80 %r
}
