; EXPECT: correct
; WHY: The index type is i32, so getelementptr truncates %i to it (instcombine makes this change).
target datalayout = "p:64:64:64:32"
define ptr @src(ptr %p, i64 %i) {
  %r = getelementptr i8, ptr %p, i64 %i
  ret ptr %r
}
define ptr @tgt(ptr %p, i64 %i) {
  %t = trunc i64 %i to i32
  %r = getelementptr i8, ptr %p, i32 %t
  ret ptr %r
}
