; EXPECT: correct allowed unknown unsupported
; WHY: A call that writes nothing, and whose result is unused, hands its argument to no other.
declare i32 @k(ptr) #0
declare void @h()
define i32 @f(ptr noalias %p) {
  %u = call i32 @k(ptr %p)
  call void @h()
  %v = load i32, ptr %p, align 4
  ret i32 %v
}
attributes #0 = { nounwind willreturn memory(read) }
