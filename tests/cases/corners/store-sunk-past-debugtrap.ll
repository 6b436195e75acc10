; EXPECT: incorrect
; WHY: `llvm.debugtrap` requests "the attention of a debugger", and is not declared to leave memory alone, so the store must come first.
define void @src(ptr noundef %p) {
  store float 1.0, ptr %p
  call void @llvm.debugtrap()
  ret void
}
define void @tgt(ptr noundef %p) {
  call void @llvm.debugtrap()
  store float 1.0, ptr %p
  ret void
}
