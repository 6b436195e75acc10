define i8 @f(i8 %x) {
  %c = icmp ne i8 %x, 127
  %a = add nsw i8 %x, 1
  %z = and i8 %a, 0
  %r = select i1 %c, i8 %z, i8 1
  ret i8 %r
}
