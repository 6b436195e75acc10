define void @g() mustprogress {
  call void @f()
  ret void
}
define void @f() mustprogress {
  call void @g()
  ret void }
