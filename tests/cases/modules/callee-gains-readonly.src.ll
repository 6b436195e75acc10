; EXPECT: incorrect
; WHY: The callee writes through the parameter that has become `readonly`.
; OPTIONS: --disable-undef-input
define void @g(ptr  %p) {
  store i32 1, ptr %p
  ret void
}
define void @f(ptr %p) {
  call void @g(ptr %p)
  ret void
}
