declare i32 @setjmp(ptr) returns_twice
declare void @g()
define void @f(ptr noundef %p) {
  %r = call i32 @setjmp(ptr %p)
  tail call void @g()
  ret void
}
