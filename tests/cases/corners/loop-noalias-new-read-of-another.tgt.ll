define i8 @f(ptr noalias noundef %a, ptr noundef dereferenceable(1) %q, i8 noundef %n) {
e:
  br label %h
h:
  %i = phi i8 [0, %e], [%j, %b]
  %c = icmp ne i8 %i, %n
  br i1 %c, label %b, label %d
b:
  store i8 %i, ptr %a
  %j = add i8 %i, 1
  br label %h
d:
  %r = load i8, ptr %q
  ret i8 0
}
