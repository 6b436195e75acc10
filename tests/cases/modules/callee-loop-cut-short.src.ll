; EXPECT: incorrect
; WHY: The callee's loop goes on until the count is reached, and the inlined copy stops after one iteration.
; OPTIONS: --disable-undef-input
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
  %r = call i1 @g(i32 %n)
  br i1 %r, label %ok, label %no
no:
  unreachable
ok:
  ret void
}
