; EXPECT: incorrect unknown
; WHY: The select gives <1,0> or <0,1> whole, and the shuffle is an identity, so the sum is 1, never 0.

define i8 @src() {
  %v=select i1 undef,<2 x i8> <i8 1,i8 0>,<2 x i8> <i8 0,i8 1>
  %s=shufflevector <2 x i8> %v,<2 x i8> poison,<2 x i32> <i32 0,i32 1>
  %a=call i8 @llvm.vector.reduce.add(<2 x i8> %s)
  ret i8 %a
}
define i8 @tgt() {
  ret i8 0
}
