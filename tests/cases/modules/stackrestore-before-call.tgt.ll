declare void @h(ptr)
declare void @k()
define void @f() {
  %s = call ptr @llvm.stacksave()
  %a = alloca i32
  store i32 1, ptr %a
  call void @h(ptr %a)
  call void @llvm.stackrestore(ptr %s)
  call void @k()
  ret void
}
