; EXPECT: correct
; WHY: Only a dead alloca is deleted, and the result of llvm.stacksave is opaque.
declare void @use(ptr)
define void @src() {
  %a = alloca i8
  %r = call ptr @llvm.stacksave.p0()
  call void @use(ptr %r)
  ret void
}
define void @tgt() {
  %r = call ptr @llvm.stacksave.p0()
  call void @use(ptr %r)
  ret void
}
