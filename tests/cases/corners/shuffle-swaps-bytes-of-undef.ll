; EXPECT: correct unknown
; WHY: LangRef: a permutation of elements. Each value is used once, so the two are the same function of %x.

define i16 @src(i16 %x) {
  %s=call i16 @llvm.bswap(i16 %x)
  ret i16 %s
}
define i16 @tgt(i16 %x) {
  %v=bitcast i16 %x to <2 x i8>
  %s=shufflevector <2 x i8> %v,<2 x i8> poison,<2 x i32> <i32 1,i32 0>
  %r=bitcast <2 x i8> %s to i16
  ret i16 %r
}
