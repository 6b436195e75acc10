@c = constant [1 x i32] zeroinitializer
declare void @h(ptr)
define void @f() {
  call void @h(ptr @c)
  ret void
}
