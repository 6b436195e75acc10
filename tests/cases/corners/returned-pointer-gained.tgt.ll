declare ptr @g(ptr)
define void @f(ptr noundef %p) {
  %r = call ptr @g(ptr returned %p)
  ret void
}
