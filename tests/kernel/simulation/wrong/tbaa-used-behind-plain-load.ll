; EXPECT: incorrect unknown unsupported
; WHY: m = 2, and the caller has stored a float at %a under !tbaa float: the target branches on its load tagged int, the source on an untagged one
define void @src(ptr align 4 dereferenceable(4) %a, ptr align 4 dereferenceable(4) %c, i32 noundef %m) {
entry:
  %n = zext i32 %m to i64
  %w = load float, ptr %c, align 4, !tbaa !5
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %later = icmp ne i64 %i, 0
  br i1 %later, label %use, label %latch
use:
  %x = load i32, ptr %a, align 4
  %z = icmp eq i32 %x, 0
  br i1 %z, label %hit, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
hit:
  call void @g(ptr null)
  ret void
exit:
  ret void
}
define void @tgt(ptr align 4 dereferenceable(4) %a, ptr align 4 dereferenceable(4) %c, i32 noundef %m) {
entry:
  %n = zext i32 %m to i64
  %w = load float, ptr %c, align 4, !tbaa !5
  %u = load i32, ptr %a, align 4
  %x = load i32, ptr %a, align 4, !tbaa !3
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %later = icmp ne i64 %i, 0
  br i1 %later, label %use, label %latch
use:
  %z = icmp eq i32 %x, 0
  br i1 %z, label %hit, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
hit:
  call void @g(ptr null)
  ret void
exit:
  ret void
}
declare void @g(ptr)
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!2, !2, i64 0}
!4 = !{!"float", !1, i64 0}
!5 = !{!4, !4, i64 0}
