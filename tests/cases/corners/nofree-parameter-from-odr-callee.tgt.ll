define linkonce_odr void @g(ptr %p) {
  ret void
}
define void @f(ptr nofree %p) {
  call void @g(ptr %p)
  ret void
}
