; EXPECT: correct
; WHY: The source's two uses of `%x` may agree.
define void @src(i8 %x, ptr %p)  {
  store i8 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 %x, ptr %q
  ret void
}
define void @tgt(i8 %x, ptr %p)  {
  %a = zext i8 %x to i16
  %m = mul i16 %a, 257
  store i16 %m, ptr %p, align 1
  ret void
}
