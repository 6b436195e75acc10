; EXPECT: correct allowed unknown unsupported
; WHY: A load "returns the value composed of the series of bytes it read", so two loads of a byte each can give just what one load of both can.
define <2 x i8> @src() {
  %a = alloca [2 x i8], align 2
  call void @llvm.memset.p0.i64(ptr %a, i8 undef, i64 2, i1 false)
  %r = load <2 x i8>, ptr %a
  ret <2 x i8> %r
}
define <2 x i8> @tgt() {
  %a = alloca [2 x i8], align 2
  call void @llvm.memset.p0.i64(ptr %a, i8 undef, i64 2, i1 false)
  %b = getelementptr i8, ptr %a, i64 1
  %l = load i8, ptr %a
  %h = load i8, ptr %b
  %v = insertelement <2 x i8> poison, i8 %l, i32 0
  %r = insertelement <2 x i8> %v, i8 %h, i32 1
  ret <2 x i8> %r
}
