; EXPECT: incorrect
; WHY: A callee that is in no cycle may still call another function of the module.
declare void @g() norecurse
define void @f() {
  call void @g()
  ret void
}
