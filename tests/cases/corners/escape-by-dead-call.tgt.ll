declare i32 @k(ptr) #0
declare void @h()
define i32 @f(ptr noalias %p) {
  call void @h()
  %v = load i32, ptr %p, align 4
  ret i32 %v
}
attributes #0 = { nounwind willreturn memory(read) }
