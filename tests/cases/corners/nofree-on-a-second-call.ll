; EXPECT: incorrect unknown
; WHY: the second call gains a promise that it breaks; the same promise on the first call excuses it
define void @src(ptr noundef %p, ptr noundef %q, i32 noundef %n) {
entry:
  call void @unk()
  call void @h(ptr %p) nofree
  call void @h(ptr %q) 
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q, i32 noundef %n) {
entry:
  call void @unk()
  call void @h(ptr %p) nofree
  call void @h(ptr %q) nofree
  ret void
}
define void @h(ptr %a) {
  call void @use(ptr %a)
  ret void
}
declare void @use(ptr)
declare void @unk()
