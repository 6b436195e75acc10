define linkonce_odr void @g() {
  ret void
}
define void @f() nounwind {
  call void @g()
  ret void
}
