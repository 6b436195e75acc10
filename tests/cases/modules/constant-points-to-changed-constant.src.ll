; EXPECT: incorrect
; WHY: The callee can reach the changed constant through the one that it is given.
; OPTIONS: --disable-undef-input
@s = constant i32 1
@t = constant ptr @s
declare void @use(ptr)
define void @f() {
  call void @use(ptr @t)
  ret void
}
