; EXPECT: incorrect unknown unsupported
; WHY: `%a` is `%x`, which the target uses twice.
declare i8 @id(i8)
define i8 @src(i8 %x)  {
  %a = call i8 @id(i8 returned %x)
  %r = shl i8 %a, 1
  ret i8 %r
}
define i8 @tgt(i8 %x)  {
  %a = call i8 @id(i8 returned %x)
  %r = add i8 %x, %a
  ret i8 %r
}
