; EXPECT: correct unknown
; WHY: LangRef does not say whether the bytes of a stored undef stay together.
define void @src(i16 %x, ptr %p)  {
  store i16 %x, ptr %p, align 1
  ret void
}
define void @tgt(i16 %x, ptr %p)  {
  %l = trunc i16 %x to i8
  %s = lshr i16 %x, 8
  %h = trunc i16 %s to i8
  store i8 %l, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 %h, ptr %q
  ret void
}
