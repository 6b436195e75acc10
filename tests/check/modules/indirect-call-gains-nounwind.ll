; EXPECT: incorrect
define void @f(ptr %p)  {
  call void %p() 
  ret void
}
; ---- becomes
define void @f(ptr %p) nounwind willreturn {
  call void %p() nounwind willreturn
  ret void
}
