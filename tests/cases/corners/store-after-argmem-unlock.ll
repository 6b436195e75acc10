; EXPECT: incorrect unknown unsupported
; WHY: LangRef: the callee is not nosync, so another thread may own @g after it. The new store races.
@g = global i32 0
declare void @unlock(ptr) nofree nounwind willreturn memory(argmem: readwrite)
define void @src(ptr %l) {
  store i32 1, ptr @g
  call void @unlock(ptr %l)
  ret void
}
define void @tgt(ptr %l) {
  store i32 1, ptr @g
  call void @unlock(ptr %l)
  %v = load <4 x i8>, ptr @g
  store <4 x i8> %v, ptr @g
  ret void
}
