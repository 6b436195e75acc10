; EXPECT: unknown
; WHY: A volatile access may change the memory that it names, so the second turn may load another value than %h.
@a = global i8 0
@b = global i8 0
define i8 @f(i8 noundef %n)  {
e:
  %h = load i8, ptr @a
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %k]
  %v = load i8, ptr @a
  %z = load volatile i8, ptr @a
  br label %k
k:
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d 
d:
  ret i8 %v
}
