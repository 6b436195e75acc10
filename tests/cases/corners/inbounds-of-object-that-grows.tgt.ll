define noundef ptr @f(ptr noundef %p) {
  %v = load i8, ptr %p
  %q = getelementptr inbounds i8, ptr %p, i64 8192
  %w = load i64, ptr %p, align 1
  ret ptr %q
}
