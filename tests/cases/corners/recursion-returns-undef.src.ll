; EXPECT: unknown
; WHY: With %c false the inner call returns undef: the source returns an even number, and the target any.
define i8 @f(i1 noundef %c) {
  br i1 %c, label %b, label %s
b:
  ret i8 undef
s:
  %x = call i8 @f(i1 true)
  %r = mul i8 %x, 2
  ret i8 %r
}
