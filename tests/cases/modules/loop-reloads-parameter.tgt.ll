define i32 @f(i32 %n, ptr %o, ptr readonly %q) {
e:
  store ptr %q, ptr %o
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %h]
  %p = load ptr, ptr %o
  store i32 1, ptr %p
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %h, label %x
x:
  ret i32 0
}
