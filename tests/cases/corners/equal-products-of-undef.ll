; EXPECT: incorrect
; WHY: Each use of an undef `%x` may see another value, so the products may differ.
define i8 @src(i8 %x, i8 noundef %y, i8 noundef %w)  {
  %c = icmp eq i8 %y, %w
  call void @llvm.assume(i1 %c)
  %a = add i8 %x, %y
  %k = add i8 %x, %w
  %u = mul i8 %a, %a
  %v = mul i8 %k, %k
  %z = and i8 %u, 0
  ret i8 %z
}
define i8 @tgt(i8 %x, i8 noundef %y, i8 noundef %w)  {
  %a = add i8 %x, %y
  %k = add i8 %x, %w
  %u = mul i8 %a, %a
  %v = mul i8 %k, %k
  %r = xor i8 %u, %v
  ret i8 %r
}
