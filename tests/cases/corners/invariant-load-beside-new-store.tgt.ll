define i8 @f(ptr %p) {
  %v = load i8, ptr %p, !invariant.load !{}
  store i8 2, ptr %p
  store i8 %v, ptr %p
  ret i8 %v
}
