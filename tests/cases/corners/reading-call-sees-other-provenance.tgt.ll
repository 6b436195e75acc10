@s = external global ptr
declare i32 @peek() memory(read) nounwind willreturn
define i32 @f(ptr noundef %p, ptr noundef %q) {
  %c = icmp eq ptr %p, %q
  br i1 %c, label %t, label %e
t:
  store ptr %q, ptr @s
  %v = call i32 @peek()
  store ptr null, ptr @s
  ret i32 %v
e:
  ret i32 0 }
