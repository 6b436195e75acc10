declare void @g() nocallback
declare void @h() norecurse
define void @f() norecurse {
  call void @g()
  call void @h()
  ret void
}
