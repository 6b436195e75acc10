define void @g() align 4 prefix i8 1 {
  ret void
}
define i64 @f() {
  %a = ptrtoint ptr @g to i64
  %r = and i64 %a, 1
  ret i64 0
}
