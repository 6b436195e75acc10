; EXPECT: incorrect
; WHY: After two iterations the source returns 0 and the target 1. The undef cannot be both -1 and not negative.
declare i1 @more()
define i8 @f() {
e:
  br label %l
l:
  %a = phi i8 [0, %e], [undef, %l]
  %c = call i1 @more()
  br i1 %c, label %l, label %d
d:
  %r = and i8 %a, 0
  ret i8 %r
}
