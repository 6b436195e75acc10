; EXPECT: incorrect
; WHY: Each store may see another value of an undef `%x`.
define i16 @src(i8 %x, i1 noundef %c)  {
  %w = zext i8 %x to i16
  %m = mul i16 %w, 257
  %r = select i1 %c, i16 %m, i16 0
  ret i16 %r
}
define i16 @tgt(i8 %x, i1 noundef %c)  {
  %b = alloca i16
  store i16 0, ptr %b
  br i1 %c, label %t, label %e
t:
  store i8 %x, ptr %b
  %q = getelementptr i8, ptr %b, i64 1
  store i8 %x, ptr %q
  br label %e
e:
  %r = load i16, ptr %b
  ret i16 %r
}
