; EXPECT: correct unknown
; WHY: `%a` is `%x`, undef or not.
declare i8 @id(i8)
define i8 @src(i8 %x)  {
  %a = call i8 @id(i8 returned %x)
  %r = add i8 %a, %a
  ret i8 %r
}
define i8 @tgt(i8 %x)  {
  %a = call i8 @id(i8 returned %x)
  %r = add i8 %x, %x
  ret i8 %r
}
