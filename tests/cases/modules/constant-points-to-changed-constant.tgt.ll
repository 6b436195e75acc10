@s = constant i32 2
@t = constant ptr @s
declare void @use(ptr)
define void @f() {
  call void @use(ptr @t)
  ret void
}
