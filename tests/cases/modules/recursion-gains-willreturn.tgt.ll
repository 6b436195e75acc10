define void @f() willreturn {
  call void @g()
  ret void
}
define void @g() {
  call void @f()
  ret void
}
