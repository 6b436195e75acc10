; EXPECT: incorrect unknown unsupported
; WHY: The halves are equal in the source, and each store may see another value of an undef `%x`.
define void @src(i8 %x, ptr %p)  {
  %a = zext i8 %x to i16
  %m = mul i16 %a, 257
  store i16 %m, ptr %p, align 1
  ret void
}
define void @tgt(i8 %x, ptr %p)  {
  store i8 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 %x, ptr %q
  ret void
}
