; EXPECT: incorrect
; WHY: With %n = 1, @m holds poison that is no input: the source freezes it, and the target returns it.
; OPTIONS: --disable-poison-input
@m = global i8 0
define i8 @f(i8 noundef %n) {
e:
  br label %h
h:
  %i = phi i8 [0, %e], [%j, %b]
  %c = icmp ne i8 %i, %n
  br i1 %c, label %b, label %d
b:
  store i8 poison, ptr @m
  %j = add i8 %i, 1
  br label %h
d:
  %v = load i8, ptr @m
  %r = freeze i8 %v
  ret i8 %r
}
