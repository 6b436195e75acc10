; EXPECT: incorrect
; WHY: llvm.stackrestore needs a value that llvm.stacksave has saved, and poison may be any other.
; WITNESS: %c is poison.
define void @src(i1 %c) {
  %s = call ptr @llvm.stacksave.p0()
  call void @llvm.stackrestore.p0(ptr %s)
  ret void
}
define void @tgt(i1 %c) {
  %s = call ptr @llvm.stacksave.p0()
  %t = select i1 %c, ptr %s, ptr %s
  call void @llvm.stackrestore.p0(ptr %t)
  ret void
}
