; EXPECT: incorrect unknown unsupported
; WHY: The two functions call each other for ever, so neither's `willreturn` can justify the other's.
; OPTIONS: --disable-undef-input --timeout 1
define void @g()  {
  call void @f()
  ret void
}
define void @f()  {
  call void @g()
  ret void
}
