; EXPECT: incorrect unknown unsupported
; WHY: from %body straight to %side the source keeps its old count, so with %skips it never ends
define void @src(ptr noalias noundef %a, ptr noalias noundef %b, i64 noundef %n, i1 noundef %first, i1 noundef %skips) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %first, label %test, label %side
side:
  br label %test
test:
  %x = load float, ptr %b
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  %next = add nsw i64 %i, 1
  store i64 %i, ptr %a
  br i1 %skips, label %side, label %latch
latch:
  br label %head
exit:
  ret void
}

define void @tgt(ptr noalias noundef %a, ptr noalias noundef %b, i64 noundef %n, i1 noundef %first, i1 noundef %skips) {
entry:
  %any = icmp slt i64 0, %n
  br i1 %any, label %body, label %exit
body:
  %i = phi i64 [ 0, %entry ], [ %kept, %body ]
  %next = add nsw i64 %i, 1
  store i64 %i, ptr %a
  %kept = select i1 %skips, i64 %i, i64 %next
  %more = icmp slt i64 %next, %n
  br i1 %more, label %body, label %exit
exit:
  ret void
}
