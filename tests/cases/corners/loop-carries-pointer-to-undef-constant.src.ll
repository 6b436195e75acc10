; EXPECT: incorrect
; WHY: With %n = 2 the load is of undef: the source returns an even number, and the target any.
@u = constant i8 undef
@w = constant i8 1
define i8 @f(i8 noundef %n) {
e:
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  %p = phi ptr [@w, %e], [@u, %l]
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  %v = load i8, ptr %p
  %r = mul i8 %v, 2
  ret i8 %r
}
