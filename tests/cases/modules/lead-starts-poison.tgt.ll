define i32 @f(i32 noundef %a) {
e:
  %a1 = add nsw i32 %a, 1
  br label %l
l:
  %i = phi i32 [ %a1, %e ], [ %n, %l ]
  %n = add i32 %i, -1
  %m = add i32 %i, -2
  %c = icmp sge i32 %m, %a
  br i1 %c, label %l, label %x
x:
  ret i32 %n
}
