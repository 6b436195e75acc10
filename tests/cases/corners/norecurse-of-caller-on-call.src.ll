; EXPECT: incorrect
; WHY: In `fn -> other_fn -> other_fn`, "fn is norecurse", and the callee is not.
declare void @g()
define void @f() norecurse {
  call void @g()
  ret void
}
