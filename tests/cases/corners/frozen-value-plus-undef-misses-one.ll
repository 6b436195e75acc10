; EXPECT: incorrect unknown unsupported
; WHY: Whatever is frozen, one of the four values is never seen.
define i2 @src()  {
  %f = freeze i2 poison
  %u = urem i2 undef, 3
  %r = add i2 %f, %u
  ret i2 %r
}
define i2 @tgt()  {
  ret i2 undef
}
