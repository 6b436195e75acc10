define void @g() willreturn {
  call void @f()
  ret void
}
define void @f() willreturn {
  call void @g()
  ret void
}
