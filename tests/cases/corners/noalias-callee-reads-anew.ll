; EXPECT: incorrect unknown
; WHY: the target reads @g through a noalias parameter of @h while @unk may write @g
define void @src(ptr noundef %p) {
entry:
  call void @h(ptr @g, i1 0)
  ret void
}
define void @tgt(ptr noundef %p) {
entry:
  call void @h(ptr @g, i1 1)
  ret void
}
define void @h(ptr noalias %a, i1 %c) {
  call void @unk()
  br i1 %c, label %y, label %n
y:
  %v = load i32, ptr %a
  br label %n
n:
  ret void
}
declare void @unk()
@g = global i32 0
