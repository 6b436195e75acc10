; EXPECT: incorrect
; WHY: With %a = %q and %n = 1 the target reads through %q what was written through the `noalias` %a, which is undefined.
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
  ret i8 0
}
