define i80 @f(i80 %bits) {
entry:
  %first = bitcast i80 %bits to x86_fp80
  br label %loop
loop:
  %x = phi x86_fp80 [ %first, %entry ], [ %y, %loop ]
  %i = phi i8 [ 0, %entry ], [ %j, %loop ]
  %y = fneg x86_fp80 %x
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %loop, label %done
done:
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
  %r = bitcast x86_fp80 %y to i80
  %e = and i80 %r, 604444463063240877801472
  %zero = icmp eq i80 %e, 0
  %set = or i80 %r, 9223372036854775808
  %s = select i1 %zero, i80 %r, i80 %set
  ret i80 %s
}
