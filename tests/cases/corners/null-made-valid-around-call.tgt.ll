declare void @g(ptr)
define i8 @f(ptr %p, ptr %q) null_pointer_is_valid {
  call void @g(ptr %p)
  %v = load i8, ptr %q
  ret i8 %v
}
