; EXPECT: incorrect unknown unsupported
; WHY: The source gives one of two values at each use, and an undef `%x` any.
define i8 @src(i8 %x)  {
  %f = freeze i8 poison
  %g = freeze i8 poison
  %s = select i1 undef, i8 %f, i8 %g
  %z = and i8 %x, 0
  %r = or i8 %s, %z
  ret i8 %r
}
define i8 @tgt(i8 %x)  {
  ret i8 %x
}
