; EXPECT: incorrect unknown unsupported
; WHY: Each store may see another value of an undef `%x`.
define i64 @src(i32 %x)  {
  %a = zext i32 %x to i64
  %m = mul i64 %a, 4294967297
  ret i64 %m
}
define i64 @tgt(i32 %x)  {
  %p = alloca i64
  store i32 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 4
  store i32 %x, ptr %q
  %m = load ptr, ptr %p
  %r = ptrtoint ptr %m to i64
  ret i64 %r
}
