; EXPECT: incorrect unknown unsupported
; WHY: `ptrtoaddr` "does not capture the provenance of the pointer", so a callee that reads the local through the integer is undefined only in the target.
declare void @h(i64)
define void @src() {
  %a = alloca i32
  store i32 1, ptr %a
  %i = ptrtoint ptr %a to i64
  call void @h(i64 %i)
  ret void
}
define void @tgt() {
  %a = alloca i32
  store i32 1, ptr %a
  %i = ptrtoaddr ptr %a to i64
  call void @h(i64 %i)
  ret void
}
