; EXPECT: incorrect unknown
; WHY: "The compiler disables some optimizations (like tail calls) in the caller of these functions."
declare i32 @setjmp(ptr) returns_twice
declare void @g()
define void @f(ptr noundef %p) {
  %r = call i32 @setjmp(ptr %p)
  call void @g()
  ret void
}
