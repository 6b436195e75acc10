; EXPECT: incorrect unknown
; WHY: Endless recursion is defined in the source, and undefined under `mustprogress`.
define void @g()  {
  call void @f()
  ret void
}
define void @f()  {
  call void @g()
  ret void }
