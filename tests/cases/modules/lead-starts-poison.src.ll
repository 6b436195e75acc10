; EXPECT: incorrect
; WHY: The target's counter runs one ahead, and its `add nsw` is poison for the greatest argument, where the source is defined.
; OPTIONS: --disable-undef-input
define i32 @f(i32 noundef %a) {
e:
  br label %l
l:
  %i = phi i32 [ %a, %e ], [ %n, %l ]
  %n = add nsw i32 %i, -1
  %c = icmp sge i32 %n, %a
  br i1 %c, label %l, label %x
x:
  ret i32 %i
}
