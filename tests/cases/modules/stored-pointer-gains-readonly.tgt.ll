@v = global ptr null
declare void @w()
define void @f(ptr readonly %p) {
  store ptr %p, ptr @v
  call void @w()
  ret void
}
