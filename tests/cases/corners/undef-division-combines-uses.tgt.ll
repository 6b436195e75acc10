define i8 @f(i8 %x, i1 noundef %c) {
  %o = or i8 %x, 1
  %np = udiv i8 1, %o
  %q = sdiv i8 %x, %o
  %r = select i1 %c, i8 %q, i8 0
  ret i8 %r
}
