; EXPECT: unknown unsupported
; WHY: LangRef does not say what an exponent that does not fit becomes.
define i8 @src()  {
  %a = call {double,i8} @llvm.frexp.f64.i8(double 0x4FF0000000000000)
  %r = extractvalue {double,i8} %a, 1
  ret i8 %r
}
define i8 @tgt()  {
  ret i8 1
}
