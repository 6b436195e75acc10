; EXPECT: incorrect
; WHY: For an object that can grow, in bounds is up to "the maximal size the object could have", so the load may trap.
define noundef ptr @f(ptr noundef %p) {
  %v = load i8, ptr %p
  %q = getelementptr inbounds i8, ptr %p, i64 8192
  ret ptr %q
}
