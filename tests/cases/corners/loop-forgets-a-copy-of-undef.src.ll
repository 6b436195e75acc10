; EXPECT: incorrect
; WHY: With %k = 1, @m has the local's undef after the loop: the source returns an even number, and the target any.
@m = global i8 0
@o = global i8 0
define i8 @f(i8 noundef %n, i64 noundef %k) {
e:
  %a = alloca i8
  call void @llvm.memcpy.p0.p0.i64(ptr @m, ptr %a, i64 %k, i1 false)
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  store i8 %i, ptr @o
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  %v = load i8, ptr @m
  %r = mul i8 %v, 2
  ret i8 %r
}
