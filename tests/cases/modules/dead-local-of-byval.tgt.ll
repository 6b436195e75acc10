define ptr @g(ptr byval(i32) %p) {
  ret ptr %p
}
define i32 @f(i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %q = call ptr @g(ptr byval(i32) %a)
  %r = load i32, ptr %q
  ret i32 %r
}
