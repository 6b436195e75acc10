define ptr @f(ptr %p) {
  %q = getelementptr inbounds [0 x i8], ptr %p, i64 1
  ret ptr %q
}
