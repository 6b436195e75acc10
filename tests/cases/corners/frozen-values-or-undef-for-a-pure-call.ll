; EXPECT: incorrect unknown unsupported
; WHY: The source passes one of two values, and the target any.
declare i8 @g(i8) memory(none) nounwind willreturn
define i8 @src()  {
  %f = freeze i8 poison
  %g = freeze i8 poison
  %r = select i1 undef, i8 %f, i8 %g
  %q = call i8 @g(i8 %r)
  ret i8 %q
}
define i8 @tgt()  {
  %q = call i8 @g(i8 undef)
  ret i8 %q
}
