; EXPECT: incorrect
; WHY: The source's result is frozen, and the target's is undef if `%x` is.
define i32 @src(i32 %x)  {
  %d = udiv i32 %x, 2
  %f = freeze i32 %d
  %z = and i32 %x, 0
  %r = add i32 %f, %z
  ret i32 %r
}
define i32 @tgt(i32 %x)  {
  %r = lshr i32 %x, 1
  ret i32 %r
}
