; EXPECT: incorrect
; WHY: An alloca ends when its function returns, so the returned pointer dangles.
; OPTIONS: --disable-undef-input
define ptr @g() {
  %a = alloca i32
  store i32 1, ptr %a
  ret ptr %a
}
define i32 @f() {
  ret i32 1
}
