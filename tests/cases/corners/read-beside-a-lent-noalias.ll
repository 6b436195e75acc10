; EXPECT: incorrect unknown
; WHY: %p may be @g and @use may write it; with %k false only the target reads @g by another pointer
define i32 @src(ptr noundef noalias %p, i1 noundef %k) {
entry:
  call void @use(ptr %p)
  br i1 %k, label %y, label %z
y:
  %v = load i32, ptr @g
  ret i32 %v
z:
  ret i32 0
}
define i32 @tgt(ptr noundef noalias %p, i1 noundef %k) {
entry:
  call void @use(ptr %p)
  %v = load i32, ptr @g
  %r = select i1 %k, i32 %v, i32 0
  ret i32 %r
}

declare void @use(ptr)
@g = global i32 0
