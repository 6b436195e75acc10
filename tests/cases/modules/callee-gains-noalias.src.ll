; EXPECT: incorrect
; WHY: The caller passes one pointer twice, and the callee writes through both, which `noalias` makes undefined.
; OPTIONS: --disable-undef-input
define i32 @g(ptr  %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @f(ptr %p) {
  %r = call i32 @g(ptr %p, ptr %p)
  ret i32 %r
}
