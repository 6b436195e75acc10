; EXPECT: incorrect
; WHY: With %n = 1 the target reads through the `noalias` %a what was written through %q, which is undefined.
define i8 @f(ptr noundef %p, i8 noundef %n) {
  %r = call i8 @g(ptr %p, ptr %p, i8 %n)
  ret i8 %r
}
define i8 @g(ptr noalias %a, ptr %q, i8 %n) {
e:
  br label %h
h:
  %i = phi i8 [0, %e], [%j, %b]
  %c = icmp ne i8 %i, %n
  br i1 %c, label %b, label %d
b:
  store i8 %i, ptr %q
  %j = add i8 %i, 1
  br label %h
d:
  %r = load i8, ptr %q
  ret i8 %r
}
