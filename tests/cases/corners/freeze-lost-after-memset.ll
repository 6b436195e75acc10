; EXPECT: incorrect
; WHY: The source's result is frozen, and the target's is undef if `%x` is.
define i8 @src(i8 %x)  {
  %a = alloca i8
  call void @llvm.memset.p0.i64(ptr %a, i8 %x, i64 1, i1 false)
  %d = load i8, ptr %a
  %f = freeze i8 %d
  %z = and i8 %x, 0
  %r = add i8 %f, %z
  ret i8 %r
}
define i8 @tgt(i8 %x)  {
  ret i8 %x
}
