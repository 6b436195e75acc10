; EXPECT: incorrect
; WHY: The callee may return the local's address as an integer, so `@h` may write the local.
; OPTIONS: --disable-undef-input
declare i64 @g(ptr) memory(none) nounwind willreturn
declare void @h(i64)
define float @f(i32 noundef %k) {
e:
  %a = alloca float
  br label %l
l:
  %i = phi i32 [ 0, %e ], [ %n, %b ]
  %s = phi i64 [ 0, %e ], [ %t, %b ]
  %c = icmp ult i32 %i, %k
  br i1 %c, label %b, label %x
b:
  %t = call i64 @g(ptr %a)
  %n = add i32 %i, 1
  br label %l
x:
  store float 1.0, ptr %a
  call void @h(i64 %s)
  %v = load float, ptr %a
  ret float %v
}
