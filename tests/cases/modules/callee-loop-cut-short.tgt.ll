declare void @out(i32)
declare void @abort() noreturn nounwind
define i1 @g(i32 %n) {
e:
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %h]
  call void @out(i32 %i)
  %j = add i32 %i, 1
  %c = icmp eq i32 %j, %n
  br i1 %c, label %x, label %h
x:
  ret i1 %c
}
define void @f(i32 %n) {
e:
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %h]
  call void @out(i32 %i)
  %j = add i32 %i, 1
  %c = icmp eq i32 %j, %n
  br i1 true, label %x, label %h
x:
  ret void
}
