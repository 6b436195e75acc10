; EXPECT: unknown
; WHY: With %x = 1 the source returns 0; in the target each inner call freezes another value.
define i8 @f(i8 noundef %x) memory(none) nounwind {
  %c = icmp eq i8 %x, 0
  br i1 %c, label %z, label %n
z:
  %u = freeze i8 poison
  ret i8 %u
n:
  %a = call i8 @f(i8 0)
  %r = sub i8 %a, %a
  ret i8 %r
}
