; EXPECT: incorrect
; WHY: Nothing says that the function behind the pointer returns or does not unwind.
; OPTIONS: --disable-undef-input
define void @f(ptr %p)  {
  call void %p() 
  ret void
}
