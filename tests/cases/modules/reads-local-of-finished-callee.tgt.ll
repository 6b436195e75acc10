define ptr @g() {
  %a = alloca i32
  store i32 1, ptr %a
  ret ptr %a
}
define i32 @f() {
  %p = call ptr @g()
  %v = load i32, ptr %p
  ret i32 %v
}
