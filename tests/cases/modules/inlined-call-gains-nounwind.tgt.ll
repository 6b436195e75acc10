declare void @ext()
define void @g() {
  call void @ext()
  ret void
}
define void @f() nounwind {
  call void @ext() nounwind
  ret void
}
