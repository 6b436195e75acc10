define i16 @f(i1 %x) {
  %m = alloca i16
  %h = getelementptr i8, ptr %m, i64 1
  %a = sext i1 %x to i8
  %b = sext i1 %x to i8
  store i8 %a, ptr %m
  store i8 %b, ptr %h
  %r = load i16, ptr %m
  ret i16 %r
}
