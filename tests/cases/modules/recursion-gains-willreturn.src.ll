; EXPECT: incorrect unknown unsupported
; WHY: The two functions call each other for ever.
; OPTIONS: --disable-undef-input --timeout 1
define void @f()  {
  call void @g()
  ret void
}
define void @g() {
  call void @f()
  ret void
}
