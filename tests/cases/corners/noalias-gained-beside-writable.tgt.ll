define i32 @f(ptr noalias writable dereferenceable(4) %p, ptr %q) {
  %v = load i32, ptr %q
  ret i32 %v
}
