; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, Calling Conventions: a call whose convention differs from that of its callee is undefined.
define float @src(float %x) {
  %r = call fastcc float @llvm.fabs.f32(float %x)
  ret float %r
}

define float @tgt(float %x) {
  ret float 2.0
}
