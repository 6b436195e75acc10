; EXPECT: incorrect
; WHY: The callee reads the changed constant through the one that it is given.
; OPTIONS: --disable-undef-input
@k = constant i32 1
@t = constant ptr @k
define i32 @g(ptr %s) {
  %p = load ptr, ptr %s
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @f() {
  %r = call i32 @g(ptr @t)
  ret i32 %r
}
