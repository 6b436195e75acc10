@v = global i32 0
define void @g() {
  store i32 1, ptr @v
  ret void
}
define void @f() {
  call void @g() memory(argmem: readwrite)
  ret void
}
