@b = private constant i8 1
declare void @g(ptr)
define void @f() {
  call void @g(ptr @b)
  ret void
}
