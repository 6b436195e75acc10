declare void @use(ptr)
define internal void @g() {
  %m = alloca i8
  call void @use(ptr %m)
  ret void
}
define i8 @f(i8 noundef %n) {
e:
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  call void @g()
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  ret i8 0
}
