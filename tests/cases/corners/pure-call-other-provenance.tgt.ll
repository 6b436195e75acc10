declare ptr @id(ptr) memory(none) nounwind willreturn
define i32 @f(ptr noundef %p, ptr noundef %q) {
  %c = icmp eq ptr %p, %q
  br i1 %c, label %t, label %e
t:
  %r = call ptr @id(ptr %q)
  %v = load i32, ptr %r
  ret i32 %v
e:
  ret i32 0 }
