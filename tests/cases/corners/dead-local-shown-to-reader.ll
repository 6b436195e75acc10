; EXPECT: incorrect unknown
; WHY: A load from a dead stack object gives poison, and one from an object that is alive and unwritten only undef.
declare void @look(ptr readonly captures(none))
define void @src() {
  %a = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @look(ptr %a)
  ret void
}
define void @tgt() {
  %a = alloca i32
  call void @look(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %a)
  ret void
}
