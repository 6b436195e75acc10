declare i32 @feenableexcept(i32)
define void @g() strictfp {
entry:
  br label %spin
spin:
  %i = phi i8 [ 0, %entry ], [ %j, %spin ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %spin, label %done
done:
  ret void
}
define void @f() strictfp {
  %e = call i32 @feenableexcept(i32 16) strictfp
  call void @g() strictfp
  ret void
}
