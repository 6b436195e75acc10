; EXPECT: correct
; WHY: @fa is declared `align 16`, so the attribute holds.
declare void @use(ptr)
declare void @fa() align 16
define void @src() {
  call void @use(ptr @fa)
  ret void
}
define void @tgt() {
  call void @use(ptr align 16 @fa)
  ret void
}
