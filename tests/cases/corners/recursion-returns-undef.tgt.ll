define i8 @f(i1 noundef %c) {
  br i1 %c, label %b, label %s
b:
  ret i8 undef
s:
  %x = call i8 @f(i1 true)
  %r = add i8 %x, %x
  ret i8 %r
}
