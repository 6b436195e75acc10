declare void @init(ptr)
declare void @use()
define void @f() {
  %a = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @init(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @use()
  ret void
}
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
