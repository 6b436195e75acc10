; EXPECT: incorrect
; WHY: The local has escaped, so the second callee may use it, and in the target `llvm.stackrestore` has freed it by then.
; OPTIONS: --disable-undef-input
declare void @h(ptr)
declare void @k()
define void @f() {
  %s = call ptr @llvm.stacksave()
  %a = alloca i32
  store i32 1, ptr %a
  call void @h(ptr %a)
  call void @k()
  call void @llvm.stackrestore(ptr %s)
  ret void
}
