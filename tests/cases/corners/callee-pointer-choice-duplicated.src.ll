; EXPECT: incorrect unknown
; WHY: @use gets one pointer twice in the source, and may get %a and %b in the target.
define ptr @pick(ptr %a, ptr %b, i32 %n) memory(none) nounwind willreturn {
e:
  br label %l
l:
  %i = phi i32 [0, %e], [%j, %l]
  %j = add i32 %i, 1
  %d = icmp ult i32 %j, %n
  br i1 %d, label %l, label %x
x:
  %c = freeze i1 poison
  %r = select i1 %c, ptr %a, ptr %b
  ret ptr %r
}
declare void @use(ptr, ptr)
define void @f(ptr noundef %a, ptr noundef %b) {
  %r = call ptr @pick(ptr %a, ptr %b, i32 100000)
  call void @use(ptr %r, ptr %r)
  ret void }
