; EXPECT: incorrect unknown
; WHY: LangRef: an entire vector is selected, so the source gives 0 for any %c. With %c undef the target's two selects may differ, giving 3.

define i8 @src(i1 %c) {
  %v=select i1 %c,<2 x i8> <i8 1,i8 1>,<2 x i8> <i8 2,i8 2>
  %r=call i8 @llvm.vector.reduce.xor(<2 x i8> %v)
  ret i8 %r
}
define i8 @tgt(i1 %c) {
  %a=select i1 %c,i8 1,i8 2
  %b=select i1 %c,i8 1,i8 2
  %i=insertelement <2 x i8> poison,i8 %a,i32 0
  %v=insertelement <2 x i8> %i,i8 %b,i32 1
  %r=call i8 @llvm.vector.reduce.xor(<2 x i8> %v)
  ret i8 %r
}
