declare i1 @more()
define i8 @f() {
e:
  br label %l
l:
  %a = phi i8 [0, %e], [-1, %l]
  %c = call i1 @more()
  br i1 %c, label %l, label %d
d:
  %r = lshr i8 %a, 7
  ret i8 %r
}
