; EXPECT: unknown
define void @f()  {
  call void @g()
  ret void
}
define void @g() {
  call void @f()
  ret void
}
; ---- becomes
define void @f() willreturn {
  call void @g()
  ret void
}
define void @g() {
  call void @f()
  ret void
}
