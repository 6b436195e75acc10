; EXPECT: correct allowed unknown unsupported
; WHY: The callee does not capture its argument, so it may write where its result is copied to.
declare void @g(ptr captures(none)) #0
define void @f(ptr %o) {
  %t = alloca [16 x i8], align 8
  %b = alloca [32 x i8], align 8
  store i64 1, ptr %b, align 4
  %q = getelementptr inbounds i8, ptr %b, i64 16
  call void @g(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %q, ptr align 8 %t, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %o, ptr %b, i64 32, i1 false)
  ret void
}
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #1
attributes #0 = { nounwind }
attributes #1 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
