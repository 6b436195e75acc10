; EXPECT: incorrect
; WHY: A store of an aggregate fills its padding with undef, so the source returns an even number, and the target any.
@m = global [1 x {i8, i16}] zeroinitializer
define void @g() {
  store [1 x {i8, i16}] zeroinitializer, ptr @m
  ret void
}
define i8 @f(i8 noundef %n) {
e:
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  call void @g()
  %v = load i8, ptr getelementptr (i8, ptr @m, i64 1)
  %r = mul i8 %v, 2
  ret i8 %r
}
