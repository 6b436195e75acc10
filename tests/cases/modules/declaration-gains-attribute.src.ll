; EXPECT: incorrect unknown unsupported
; WHY: Nothing says that the external function returns, does not unwind or frees nothing.
; OPTIONS: --disable-undef-input --timeout 1
declare void @ext() 
define void @g() {
  call void @ext()
  ret void
}
define void @f()  {
  call void @g()
  ret void
}
