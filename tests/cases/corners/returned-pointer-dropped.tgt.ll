declare ptr @g(ptr)
define ptr @f(ptr noundef %p) {
  %r = call ptr @g(ptr %p)
  ret ptr %r
}
