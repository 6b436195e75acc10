; EXPECT: incorrect unknown unsupported
; WHY: Once its address is handed out, another thread may write a `thread_local`. "Introducing a store to a byte which might not otherwise be stored is not allowed in general."
@t = thread_local global i8 0
declare void @publish(ptr)
define void @src() {
  %p = call ptr @llvm.threadlocal.address.p0(ptr @t)
  call void @publish(ptr %p)
  ret void
}
define void @tgt() {
  %p = call ptr @llvm.threadlocal.address.p0(ptr @t)
  call void @publish(ptr %p)
  %v = load i8, ptr %p
  store i8 %v, ptr %p
  ret void
}
