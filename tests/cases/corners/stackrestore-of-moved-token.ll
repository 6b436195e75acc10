; EXPECT: unknown
; WHY: llvm.stackrestore has a meaning only for a value that llvm.stacksave has saved.
define void @src() {
  %s = call ptr @llvm.stacksave.p0()
  call void @llvm.stackrestore.p0(ptr %s)
  ret void
}
define void @tgt() {
  %s = call ptr @llvm.stacksave.p0()
  %t = getelementptr i8, ptr %s, i64 4096
  call void @llvm.stackrestore.p0(ptr %t)
  ret void
}
