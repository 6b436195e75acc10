declare void @g(ptr captures(none)) #0
define void @f(ptr %o) {
  %t = alloca [16 x i8], align 8
  %b = alloca [32 x i8], align 8
  store i64 1, ptr %b, align 4
  %q = getelementptr inbounds i8, ptr %b, i64 16
  call void @g(ptr %q)
  call void @llvm.memcpy.p0.p0.i64(ptr %o, ptr %b, i64 32, i1 false)
  ret void
}
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #1
attributes #0 = { nounwind }
attributes #1 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
