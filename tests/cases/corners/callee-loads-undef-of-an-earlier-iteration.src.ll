; EXPECT: incorrect
; WHY: With %n = 2 the second call loads undef: the source returns an even number, and the target any.
@m = global i8 0
define i8 @g() {
  %v = load i8, ptr @m
  %r = mul i8 %v, 2
  ret i8 %r
}
define i8 @f(i8 noundef %n) {
e:
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  %v = call i8 @g()
  store i8 undef, ptr @m
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  ret i8 %v
}
