; EXPECT: incorrect unknown
; WHY: noalias moves to another execution of @h, during which @unk may access the stored bytes; only the target is undefined
define void @src(ptr noundef %p, ptr noundef %q) {
entry:
  call void @h(ptr noalias %p)
  call void @h(ptr  %q)
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q) {
entry:
  call void @h(ptr  %p)
  call void @h(ptr noalias %q)
  ret void
}
define void @h(ptr %a) {
  store i32 1, ptr %a
  call void @unk()
  ret void
}
declare void @unk()
