; EXPECT: incorrect
; WHY: The external function may unwind.
; OPTIONS: --disable-undef-input
declare void @ext()
define void @g() {
  call void @ext()
  ret void
}
define void @f()  {
  call void @g()
  ret void
}
