; EXPECT: incorrect unknown unsupported
; WHY: The source gives one of two values at each use, and the target any.
define i8 @src()  {
  %f = freeze i8 poison
  %g = freeze i8 poison
  %r = select i1 undef, i8 %f, i8 %g
  ret i8 %r
}
define i8 @tgt()  {
  ret i8 undef
}
