@m = global i8 0
@o = global i8 0
define void @g() {
  store i8 undef, ptr @m
  ret void
}
define i8 @f(i8 noundef %n) {
e:
  call void @g()
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  store i8 %i, ptr @o
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  %v = load i8, ptr @m
  %r = add i8 %v, %v
  ret i8 %r
}
