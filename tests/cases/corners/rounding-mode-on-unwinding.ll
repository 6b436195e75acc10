; EXPECT: incorrect unknown
; WHY: if the callee unwinds, the handler of the caller runs with another rounding mode
define void @src(ptr noundef %p) strictfp {
e:
  call void @llvm.set.rounding(i32 2) strictfp
  call void @may_throw(ptr %p) strictfp
  call void @llvm.set.rounding(i32 1) strictfp
  ret void
}
define void @tgt(ptr noundef %p) strictfp {
e:
  call void @llvm.set.rounding(i32 3) strictfp
  call void @may_throw(ptr %p) strictfp
  call void @llvm.set.rounding(i32 1) strictfp
  ret void
}
declare void @may_throw(ptr) memory(readwrite, inaccessiblemem: none)
