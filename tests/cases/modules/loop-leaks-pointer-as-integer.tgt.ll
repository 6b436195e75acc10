define i32 @f(i32 %n, ptr %o) {
e:
  %a = alloca i32
  store i32 6, ptr %a
  %o0 = ptrtoint ptr %o to i64
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %h]
  %u = phi i64 [%o0, %e], [%t, %h]
  %p = inttoptr i64 %u to ptr
  %v = load i32, ptr %p
  %t = ptrtoint ptr %a to i64
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %h, label %x
x:
  ret i32 %v
}
