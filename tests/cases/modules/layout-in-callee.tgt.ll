target datalayout = "e-i64:32"
@v = global [4 x i32] zeroinitializer
define i32 @g() {
  %p = getelementptr { i32, i64 }, ptr @v, i32 0, i32 1
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @f() {
  %r = call i32 @g()
  %s = or i32 %r, 0
  ret i32 %s
}
