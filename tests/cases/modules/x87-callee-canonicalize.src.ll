; EXPECT: incorrect unknown
; WHY: `llvm.canonicalize` changes the bits of a pseudo-denormal `x86_fp80`, in a callee too.
; OPTIONS: --disable-undef-input
define i80 @g(x86_fp80 %x) {
  %r = call x86_fp80 @llvm.canonicalize.f80(x86_fp80 %x)
  %nan = fcmp uno x86_fp80 %x, %x
  %s = select i1 %nan, x86_fp80 0xK00000000000000000000, x86_fp80 %r
  %w = bitcast x86_fp80 %s to i80
  ret i80 %w
}
define i80 @f(x86_fp80 %x) {
  %r = call i80 @g(x86_fp80 %x)
  ret i80 %r
}
