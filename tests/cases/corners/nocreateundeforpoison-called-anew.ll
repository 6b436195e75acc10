; EXPECT: incorrect unknown unsupported
; WHY: LangRef: for x = 127 the new call of @f makes poison from a defined argument, which is UB. The source is defined.
define i8 @f(i8 %x) nocreateundeforpoison {
  %r = add nsw i8 %x, 1
  ret i8 %r
}
define i8 @src(i8 noundef %x) {
  %r = call i8 @f(i8 0)
  ret i8 %r
}
define i8 @tgt(i8 noundef %x) {
  %u = call i8 @f(i8 %x)
  %r = call i8 @f(i8 0)
  ret i8 %r
}
