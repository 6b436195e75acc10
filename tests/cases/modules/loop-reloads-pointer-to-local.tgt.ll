define i32 @f(i32 %n, i64 %k) {
e:
  %a = alloca i32
  %s = alloca {ptr, [4 x i32]}
  store i32 0, ptr %a
  store ptr %a, ptr %s
  %q = getelementptr inbounds {ptr, [4 x i32]}, ptr %s, i64 0, i32 1, i64 %k
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %h]
  store i32 %i, ptr %q
  %p = load ptr, ptr %s
  %v = load i32, ptr %a
  store i32 7, ptr %p
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %h, label %x
x:
  ret i32 %v
}
