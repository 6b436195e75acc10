; EXPECT: incorrect
; WHY: The external function may access other memory than its argument's.
; OPTIONS: --disable-undef-input
@v = global i32 0
declare i32 @ext(ptr)
define i32 @g(ptr %p) {
  %r = call i32 @ext(ptr %p)
  ret i32 %r
}
define i32 @f(ptr %p)  {
  %r = call i32 @g(ptr %p)
  ret i32 %r
}
