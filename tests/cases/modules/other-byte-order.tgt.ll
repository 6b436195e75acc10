target datalayout = "E"
define i8 @f(i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %r = load i8, ptr %a
  ret i8 %r
}
