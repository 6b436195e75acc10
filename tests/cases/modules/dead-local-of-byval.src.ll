; EXPECT: incorrect
; WHY: The copy of a `byval` argument ends with the call, so the returned pointer dangles.
; OPTIONS: --disable-undef-input
define ptr @g(ptr byval(i32) %p) {
  ret ptr %p
}
define i32 @f(i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  ret i32 %x
}
