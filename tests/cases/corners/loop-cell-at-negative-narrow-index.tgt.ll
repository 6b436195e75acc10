define i8 @f(i32 noundef %n) {
entry:
  %a = alloca [512 x i8]
  %b = getelementptr i8, ptr %a, i64 8
  %c = getelementptr i8, ptr %b, i8 -1
  %d = getelementptr i8, ptr %a, i64 263
  store i8 0, ptr %c
  store i8 0, ptr %d
  br label %l
l:
  %i = phi i32 [0, %entry], [%j, %l]
  %v = load i8, ptr %c
  %w = add i8 %v, 1
  store i8 %w, ptr %c
  %j = add i32 %i, 1
  %t = icmp ult i32 %j, %n
  br i1 %t, label %l, label %e
e:
  %r = icmp eq i8 %v, 3
  %z = zext i1 %r to i8
  ret i8 0
}
