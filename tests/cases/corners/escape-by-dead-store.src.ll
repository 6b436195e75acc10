; EXPECT: correct allowed unknown unsupported
; WHY: A pointer that is overwritten before anything reads it is not captured.
declare void @g(ptr captures(none))
define i32 @f() {
  %p = alloca i32, align 4
  %s = alloca ptr, align 8
  call void @g(ptr %p)
  store i32 1, ptr %p, align 4
  store ptr %p, ptr %s, align 8
  store ptr null, ptr %s, align 8
  call void @g(ptr %s)
  %v = load i32, ptr %p, align 4
  ret i32 %v
}
