declare ptr @__errno_location() memory(none) nounwind willreturn
define ptr @g() {
  %p = call ptr @__errno_location()
  ret ptr %p
}
define i32 @f() {
  %p = call ptr @g()
  %e = call ptr @__errno_location()
  store i32 0, ptr %e
  store i32 1, ptr %p
  %r = load i32, ptr %e
  ret i32 0
}
