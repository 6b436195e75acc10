; EXPECT: incorrect unknown unsupported
; WHY: LangRef: a nofree call that is not nosync may have another thread free a captured pointer.
declare void @up(ptr) nofree memory(argmem: readwrite)
define void @src(ptr %p) {
  store i32 0, ptr %p
  call void @up(ptr %p)
  ret void
}
define void @tgt(ptr %p) {
  store i32 0, ptr %p
  call void @up(ptr %p)
  %v = load i32, ptr %p
  ret void
}
