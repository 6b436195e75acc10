declare void @g() norecurse
define void @f() {
  call void @g() nocallback
  ret void
}
