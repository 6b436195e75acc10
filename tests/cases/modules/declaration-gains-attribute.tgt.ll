declare void @ext() nounwind willreturn nofree
define void @g() {
  call void @ext()
  ret void
}
define void @f() nounwind willreturn nofree {
  call void @g()
  ret void
}
