; EXPECT: incorrect
define x86_fp80 @f() {
  %x = bitcast i80 9223372036854775808 to x86_fp80
  %r = call x86_fp80 @llvm.canonicalize.f80(x86_fp80 %x)
  ret x86_fp80 %r
}
; ---- becomes
define x86_fp80 @f() {
  %x = bitcast i80 9223372036854775808 to x86_fp80
  ret x86_fp80 %x
}
