; EXPECT: incorrect unknown
; WHY: the second call gains initializes, so @use reads poison where the source shows the old value
define void @src(ptr noundef %p, ptr noundef %q) {
entry:
  call void @h(ptr initializes((0,4)) %p, i1 1)
  call void @h(ptr  %q, i1 0)
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q) {
entry:
  call void @h(ptr initializes((0,4)) %p, i1 1)
  call void @h(ptr initializes((0,4)) %q, i1 0)
  ret void
}
define void @h(ptr %a, i1 %c) {
  br i1 %c, label %y, label %n
y:
  store i32 0, ptr %a
  br label %n
n:
  call void @use(ptr %a)
  store i32 1, ptr %a
  ret void
}
declare void @use(ptr)
