; EXPECT: incorrect
; WHY: @g returns undef, so the source returns an even number, and the target any.
@u = constant i8 undef
define i8 @g() {
  %v = load i8, ptr @u
  ret i8 %v
}
define i8 @f(i8 noundef %n) {
e:
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  %v = call i8 @g()
  %r = mul i8 %v, 2
  ret i8 %r
}
