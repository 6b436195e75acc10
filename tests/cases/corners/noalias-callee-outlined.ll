; EXPECT: incorrect unknown
; WHY: noalias moves to another execution of @h, during which @unk may access the stored bytes; only the target is undefined
define void @src(ptr noundef %p, ptr noundef %q) {
entry:
  call void @h(ptr %p)
  store i32 1, ptr %q
  call void @unk()
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q) {
entry:
  store i32 1, ptr %p
  call void @unk()
  call void @h(ptr %q)
  ret void
}
define void @h(ptr noalias %a) {
  store i32 1, ptr %a
  call void @unk()
  ret void
}
declare void @unk()
