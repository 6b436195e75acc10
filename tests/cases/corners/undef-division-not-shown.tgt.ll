define i8 @f(i8 %x) {
  %o = or i8 %x, 1
  %np = udiv i8 1, %o
  %d = sub i8 %x, %x
  %e = add i8 %d, 1
  %q = udiv i8 1, %e
  ret i8 0
}
