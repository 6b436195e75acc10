define i8 @f() {
  %a = alloca i8, i64 -1
  %i = ptrtoint ptr %a to i64
  ret i8 1
}
