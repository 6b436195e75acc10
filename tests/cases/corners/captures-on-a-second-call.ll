; EXPECT: incorrect unknown
; WHY: the second call gains captures(none) but stores the address in a global
define void @src(ptr noundef %p, ptr noundef %q) {
entry:
  call void @h(ptr captures(none) %p, i1 0)
  call void @h(ptr  %q, i1 1)
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q) {
entry:
  call void @h(ptr captures(none) %p, i1 0)
  call void @h(ptr captures(none) %q, i1 1)
  ret void
}
@gi = global i64 0
define void @h(ptr %a, i1 %c) {
  br i1 %c, label %y, label %n
y:
  %i = ptrtoint ptr %a to i64
  store i64 %i, ptr @gi
  br label %n
n:
  ret void
}
