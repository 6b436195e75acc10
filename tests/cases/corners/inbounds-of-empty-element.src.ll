; EXPECT: incorrect
; WHY: With "any non-zero indices" the base must be in bounds, even if the offset is zero.
define ptr @f(ptr %p) {
  %q = getelementptr [0 x i8], ptr %p, i64 1
  ret ptr %q
}
