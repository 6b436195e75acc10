; EXPECT: incorrect unknown unsupported
; WHY: Out of range, each `lround` gives an arbitrary value of its own.
define i64 @src(ppc_fp128 noundef %x)  {
  %a = call i64 @llvm.lround.i64.ppcf128(ppc_fp128 %x)
  %r = sub i64 %a, %a
  ret i64 %r
}
define i64 @tgt(ppc_fp128 noundef %x)  {
  %a = call i64 @llvm.lround.i64.ppcf128(ppc_fp128 %x)
  %b = call i64 @llvm.lround.i64.ppcf128(ppc_fp128 %x)
  %r = sub i64 %a, %b
  ret i64 %r
}
