declare void @g(ptr)
define void @f(ptr noalias readonly align 8 dereferenceable(16) %p) {
  %t = alloca [16 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %t, ptr align 8 %p, i64 16, i1 false)
  call void @g(ptr noalias readonly captures(none) %p)
  call void @g(ptr %t)
  ret void
}
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #0
attributes #0 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
