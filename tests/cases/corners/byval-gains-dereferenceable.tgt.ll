define i32 @f(ptr byval(i32) align 4 dereferenceable(4) %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
