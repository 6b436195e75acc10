; EXPECT: incorrect unknown unsupported
; WHY: c false, *q = 1: the source shows 1 and the target -1
define void @src(ptr noundef %p, ptr noundef %q, ptr noundef %o, i1 noundef %c, i1 noundef %h) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %j2 ]
  %a = load float, ptr %p
  %b = load float, ptr %q
  %z = select nsz i1 %c, float %a, float %b
  br i1 %c, label %s1, label %j1
s1:
  store float %z, ptr %p
  br label %j1
j1:
  call void @g()
  %both = and i1 %c, %h
  br i1 %both, label %s2, label %j2
s2:
  %t = fcmp olt float %z, 1.0
  %e = zext i1 %t to i32
  store i32 %e, ptr %o
  br label %j2
j2:
  call void @show(float %z)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr noundef %p, ptr noundef %q, ptr noundef %o, i1 noundef %c, i1 noundef %h) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %j2 ]
  %a = load float, ptr %p
  %b = load float, ptr %q
  %m = fneg float %b
  %z = select i1 %c, float %a, float %m
  br i1 %c, label %s1, label %j1
s1:
  store float %z, ptr %p
  br label %j1
j1:
  call void @g()
  %both = and i1 %c, %h
  br i1 %both, label %s2, label %j2
s2:
  %t = fcmp olt float %z, 1.0
  %e = zext i1 %t to i32
  store i32 %e, ptr %o
  br label %j2
j2:
  call void @show(float %z)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
declare void @g()
declare void @show(float)
