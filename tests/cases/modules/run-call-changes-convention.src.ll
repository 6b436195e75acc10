; EXPECT: incorrect
; WHY: A call whose calling convention is not its callee's is undefined.
; OPTIONS: --disable-undef-input
define i32 @g(i32 %p) {
  ret i32 %p
}
define i32 @f(i32 %x) {
  %r = call  i32 @g(i32 %x)
  ret i32 %r
}
