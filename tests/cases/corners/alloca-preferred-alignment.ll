; EXPECT: unknown
; WHY: An alloca without `align` has the preferred alignment of its type, 8 here (opt prints it so). The target lowers it to 4 and passes it out.
declare void @use(ptr)
define void @src() {
  %a = alloca i64
  call void @use(ptr %a)
  ret void
}
define void @tgt() {
  %a = alloca i64, align 4
  call void @use(ptr %a)
  ret void
}
