; EXPECT: unknown
define void @g()  {
  call void @f()
  ret void
}
define void @f()  {
  call void @g()
  ret void
}
; ---- becomes
define void @g() willreturn {
  call void @f()
  ret void
}
define void @f() willreturn {
  call void @g()
  ret void
}
