define i8 @f(i8 noundef %n, i1 noundef %w) {
e:
  %m = alloca i8
  store i8 200, ptr %m
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %k]
  br i1 %w, label %s, label %k
s:
  store i1 true, ptr %m
  br label %k
k:
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  %v = load i8, ptr %m
  %r = and i8 %v, 1
  ret i8 %r
}
