declare i8 @r(ptr) memory(argmem: read) nounwind willreturn
define i8 @f() {
  %p = alloca i8
  call void @llvm.lifetime.start.p0(ptr %p)
  call void @llvm.lifetime.end.p0(ptr %p)
  %a = call i8 @r(ptr %p)
  ret i8 %a
}
