declare i1 @more()
define i8 @f(ptr noundef %p, i1 noundef %k) {
e:
  %m = alloca i16
  store i16 0, ptr %m
  %kk = zext i1 %k to i64
  br label %o
o:
  %z = call i1 @more()
  br i1 %z, label %ob, label %pre
ob:
  %u = load i8, ptr %p
  %s = getelementptr inbounds i8, ptr %m, i64 %kk
  store i8 %u, ptr %s
  br label %o
pre:
  %w = load i16, ptr %m
  store i16 %w, ptr %m
  br label %l
l:
  %c = call i1 @more()
  br i1 %c, label %b, label %x
b:
  store i16 1, ptr %m
  br label %l
x:
  %v = load i8, ptr %m
  ret i8 %v
}
