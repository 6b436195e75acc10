; EXPECT: correct
; WHY: Neither callee can lead back to the caller.
declare void @g() nocallback
declare void @h() norecurse
define void @f() {
  call void @g()
  call void @h()
  ret void
}
