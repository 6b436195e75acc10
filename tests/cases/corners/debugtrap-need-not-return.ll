; EXPECT: incorrect
; WHY: `llvm.debugtrap` causes "an execution trap" and is not `willreturn`, so the `unreachable` after it does not excuse deleting it.
define void @src(i1 noundef %c) {
  br i1 %c, label %stop, label %go
stop:
  call void @llvm.debugtrap()
  unreachable
go:
  ret void
}
define void @tgt(i1 noundef %c) {
  ret void
}
