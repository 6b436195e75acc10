; EXPECT: incorrect
; WHY: The pointer that is loaded from the local is still based on the argument, so reading through it is defined.
; OPTIONS: --disable-undef-input
define float @f(ptr %a, i32 noundef %k) memory(argmem: read) {
e:
  %s = alloca { ptr, [2 x i32] }
  store ptr %a, ptr %s
  br label %l
l:
  %i = phi i32 [ 0, %e ], [ %n, %l ]
  %j = and i32 %i, 1
  %t = getelementptr inbounds { ptr, [2 x i32] }, ptr %s, i32 0, i32 1, i32 %j
  store i32 %i, ptr %t
  %n = add i32 %i, 1
  %c = icmp ult i32 %n, %k
  br i1 %c, label %l, label %x
x:
  %p = load ptr, ptr %s
  %v = load float, ptr %p
  ret float %v
}
