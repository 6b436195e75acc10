; EXPECT: incorrect unknown unsupported
; WHY: any input: the source leaves at i = 2^65 and returns 0, before it would divide by zero; the target returns 1
define i32 @src(ptr noundef %p) {
entry:
  br label %loop
loop:
  %i = phi i128 [ 0, %entry ], [ %next, %body ]
  switch i128 %i, label %body [ i128 36893488147419103232, label %exit ]
body:
  %left = sub i128 1180591620717411303423, %i
  %d = udiv i128 1, %left
  %next = add i128 %i, 1
  %more = icmp ult i128 %next, 1180591620717411303424
  br i1 %more, label %loop, label %exit
exit:
  ret i32 0
}
define i32 @tgt(ptr noundef %p) {
entry:
  %same = icmp eq ptr %p, %p
  br label %loop
loop:
  %i = phi i128 [ 0, %entry ], [ %next, %loop ]
  %next = add i128 %i, 1
  %more = icmp ult i128 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret i32 1
}
