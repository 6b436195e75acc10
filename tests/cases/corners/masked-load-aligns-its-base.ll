; EXPECT: incorrect unknown
; WHY: LangRef: the alignment is that of the base pointer. opt upgrades the i32 operand to `align`; llfp checks only the enabled lanes.
declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr,i32,<4 x i1>,<4 x i32>)
define <4 x i32> @src(ptr noundef %p) {
  %r = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr  %p, i32 4, <4 x i1> <i1 0,i1 1,i1 0,i1 0>, <4 x i32> zeroinitializer)
  ret <4 x i32> %r
}
define <4 x i32> @tgt(ptr noundef %p) {
  %r = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr  %p, i32 16, <4 x i1> <i1 0,i1 1,i1 0,i1 0>, <4 x i32> zeroinitializer)
  ret <4 x i32> %r
}
