@v = global i32 0
define ptr @g(ptr %p) memory(none) {
  %r = getelementptr i8, ptr %p, i64 -4
  ret ptr %r
}
define i1 @f(i32 noundef %k) {
e:
  br label %l
l:
  %i = phi i32 [ 0, %e ], [ %n, %b ]
  %p = phi ptr [ @v, %e ], [ %t, %b ]
  %z = icmp ult ptr %p, @v
  %c = icmp ult i32 %i, %k
  br i1 %c, label %b, label %x
b:
  %t = call ptr @g(ptr %p)
  %n = add i32 %i, 1
  br label %l
x:
  ret i1 false
}
