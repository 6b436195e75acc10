; EXPECT: incorrect unknown
; WHY: "One of the definitions is non-deterministically chosen to run", and another may unwind.
define linkonce_odr void @g() {
  ret void
}
define void @f() {
  call void @g()
  ret void
}
