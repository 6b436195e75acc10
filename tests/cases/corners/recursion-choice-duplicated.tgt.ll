define i8 @f(i8 noundef %x) memory(none) nounwind {
  %c = icmp eq i8 %x, 0
  br i1 %c, label %z, label %n
z:
  %u = freeze i8 poison
  ret i8 %u
n:
  %a = call i8 @f(i8 0)
  %b = call i8 @f(i8 0)
  %r = sub i8 %a, %b
  ret i8 %r
}
