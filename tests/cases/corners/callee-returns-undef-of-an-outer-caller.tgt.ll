@m = global i8 0
define i8 @f(i8 noundef %n) {
  store i8 undef, ptr @m
  %r = call i8 @g(i8 %n)
  ret i8 %r
}
define i8 @h() {
  %v = load i8, ptr @m
  ret i8 %v
}
define i8 @g(i8 noundef %n) {
e:
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  %v = call i8 @h()
  %r = add i8 %v, %v
  ret i8 %r
}
