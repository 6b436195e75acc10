define void @f(i8 noundef %x) {
  call void @g(i8 %x)
  ret void
}
define void @g(i8 noundef %x) {
  call void @f(i8 %x)
  ret void
}
