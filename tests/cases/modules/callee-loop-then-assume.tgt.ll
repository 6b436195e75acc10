declare void @llvm.assume(i1)
define i32 @g(i32 %n, ptr %p) {
e:
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %b]
  %c = icmp slt i32 %i, %n
  br i1 %c, label %b, label %x
b:
  store i32 1, ptr %p
  %j = add i32 %i, 1
  br label %h
x:
  ret i32 %i
}
define i32 @f(i32 %n, ptr %p) {
e:
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %b]
  %c = icmp slt i32 %i, %n
  br i1 %c, label %b, label %x
b:
  store i32 666, ptr %p
  %j = add i32 %i, 1
  br label %h
x:
  ret i32 %i
}
