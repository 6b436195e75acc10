; EXPECT: incorrect unknown unsupported
; WHY: The halves are equal in the source, and each byte may get another value of an undef `%x`.
define void @src(i8 %x, ptr %p)  {
  %a = zext i8 %x to i16
  %m = mul i16 %a, 257
  store i16 %m, ptr %p, align 1
  ret void
}
define void @tgt(i8 %x, ptr %p)  {
  call void @llvm.memset.p0.i64(ptr %p, i8 %x, i64 2, i1 false)
  ret void
}
