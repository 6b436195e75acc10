; EXPECT: incorrect
; WHY: the call returns although it is `noreturn`, which is undefined on any input.
declare void @llvm.donothing()
define void @src() {
  ret void
}
define void @tgt() {
  call void @llvm.donothing() noreturn
  ret void
}
