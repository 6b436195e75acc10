declare i32 @v(i32) memory(none) nounwind willreturn
define void @f(i32 noundef %k) {
e:
  %d0 = icmp ult i32 0, %k
  br i1 %d0, label %a, label %m
a:
  %t = phi i32 [ 0, %e ], [ %u, %a ]
  %u = add i32 %t, 1
  %d = icmp ult i32 %u, %k
  br i1 %d, label %a, label %m
m:
  br label %o
o:
  %z = select i1 true, i32 %k, i32 0
  br label %l
l:
  %i = phi i32 [ 0, %o ], [ %n, %b ]
  %c = icmp ult i32 %i, %z
  br i1 %c, label %b, label %o, !llvm.loop !0
b:
  %n = add i32 %i, 1
  br label %l
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
