define i1 @f(float %a, float %b, i8 %n, ptr %p) "denormal-fp-math"="dynamic,dynamic" {
entry:
  %pad0 = add i8 0, 1
  %pad1 = add i8 1, 1
  %pad2 = add i8 2, 1
  %pad3 = add i8 3, 1
  %pad4 = add i8 4, 1
  %pad5 = add i8 5, 1
  %pad6 = add i8 6, 1
  %pad7 = add i8 7, 1
  %pad8 = add i8 8, 1
  %pad9 = add i8 9, 1
  %pad10 = add i8 10, 1
  %pad11 = add i8 11, 1
  %pad12 = add i8 12, 1
  %pad13 = add i8 13, 1
  %pad14 = add i8 14, 1
  %pad15 = add i8 15, 1
  %c = fcmp oeq float %a, 0.0
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %j, %loop ]
  
  call void @llvm.reset.fpmode()
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i1 %c
}
