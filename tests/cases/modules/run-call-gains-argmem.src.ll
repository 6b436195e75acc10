; EXPECT: incorrect
; WHY: The callee writes a variable, which the call's new `memory(argmem: readwrite)` rules out.
; OPTIONS: --disable-undef-input
@v = global i32 0
define void @g() {
  store i32 1, ptr @v
  ret void
}
define void @f() {
  call void @g() 
  ret void
}
