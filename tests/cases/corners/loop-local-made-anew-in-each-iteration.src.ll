; EXPECT: incorrect unknown
; WHY: @use may read in one iteration what it wrote in the one before, and finds undef in the target's new local.
declare void @use(ptr)
define i8 @f(i8 noundef %n) {
e:
  %m = alloca i8
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  call void @use(ptr %m)
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  ret i8 0
}
