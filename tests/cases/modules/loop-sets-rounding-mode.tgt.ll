declare i32 @llvm.get.rounding()
declare void @llvm.set.rounding(i32)
define i32 @f(i32 %n, ptr %o) {
e:
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %h]
  %m = call i32 @llvm.get.rounding()
  call void @llvm.set.rounding(i32 0)
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %h, label %x
x:
  ret i32 1
}
