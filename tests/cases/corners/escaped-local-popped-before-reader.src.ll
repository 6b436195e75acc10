; EXPECT: incorrect unknown unsupported
; WHY: The callee may read the escaped local, which is undefined once its stack is popped.
declare void @w(ptr) #0
declare void @h() #1
define void @f() {
  %s = call ptr @llvm.stacksave.p0()
  %p = alloca i32, align 4
  call void @w(ptr %p)
  call void @h()
  ret void
}
declare ptr @llvm.stacksave.p0() #2
attributes #0 = { memory(inaccessiblemem: readwrite) }
attributes #1 = { memory(read, inaccessiblemem: readwrite) }
attributes #2 = { nocallback nofree nosync nounwind willreturn }
