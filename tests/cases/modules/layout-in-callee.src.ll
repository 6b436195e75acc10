; EXPECT: incorrect unknown unsupported
; WHY: The two data layouts put the field that the callee reads at different offsets.
; OPTIONS: --disable-undef-input --timeout 1
target datalayout = "e-i64:64"
@v = global [4 x i32] zeroinitializer
define i32 @g() {
  %p = getelementptr { i32, i64 }, ptr @v, i32 0, i32 1
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @f() {
  %r = call i32 @g()
  %s = add i32 %r, 0
  ret i32 %s
}
