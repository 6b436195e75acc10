define i8 @f(i8 noundef %n) {
e:
  %m = alloca [256 x i8]
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  %z = zext i8 %i to i64
  %p = getelementptr inbounds i8, ptr %m, i64 %z
  store i8 %i, ptr %p
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  %q = getelementptr inbounds i8, ptr %m, i64 200
  %v = load i8, ptr %q
  %r = add i8 %v, %v
  ret i8 %r
}
