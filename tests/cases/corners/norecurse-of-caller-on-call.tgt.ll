declare void @g()
define void @f() norecurse {
  call void @g() norecurse
  ret void
}
