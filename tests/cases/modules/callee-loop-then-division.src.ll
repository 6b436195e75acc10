; EXPECT: incorrect
; WHY: The divisor is 1 once the callee's loop has ended, so the division does not excuse storing another value.
; OPTIONS: --disable-undef-input
define i32 @g(i32 %n, ptr %p) {
e:
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %b]
  %c = icmp eq i32 %i, %n
  br i1 %c, label %x, label %b
b:
  store i32 1, ptr %p
  %j = add i32 %i, 1
  br label %h
x:
  %k = zext i1 %c to i32
  ret i32 %k
}
define i32 @f(i32 %n, ptr %p) {
  %r = call i32 @g(i32 %n, ptr %p)
  %d = udiv i32 %n, %r
  ret i32 %d
}
