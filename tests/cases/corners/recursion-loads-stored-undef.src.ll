; EXPECT: unknown
; WHY: With %c false the inner call loads undef: the source returns an even number, and the target any.
@m = global i8 0
define i8 @f(i1 noundef %c) {
  br i1 %c, label %z, label %n
z:
  %v = load i8, ptr @m
  %r = mul i8 %v, 2
  ret i8 %r
n:
  store i8 undef, ptr @m
  %a = call i8 @f(i1 true)
  ret i8 %a
}
