; EXPECT: unknown
; WHY: llvm.stackrestore pops the alloca. LangRef leaves open whether a load from it is undefined or only gives poison.
define i8 @src(i32 %n) {
  %s = call ptr @llvm.stacksave.p0()
  %a = alloca i8, i32 %n
  store i8 1, ptr %a
  call void @llvm.stackrestore.p0(ptr %s)
  ret i8 0
}
define i8 @tgt(i32 %n) {
  %s = call ptr @llvm.stacksave.p0()
  %a = alloca i8, i32 %n
  store i8 1, ptr %a
  call void @llvm.stackrestore.p0(ptr %s)
  %r = load i8, ptr %a
  ret i8 0
}
