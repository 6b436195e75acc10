; EXPECT: incorrect unknown
; WHY: "One of the definitions is non-deterministically chosen to run", and another may free the argument.
define linkonce_odr void @g(ptr %p) {
  ret void
}
define void @f(ptr %p) {
  call void @g(ptr %p)
  ret void
}
