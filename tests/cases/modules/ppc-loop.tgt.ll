define i128 @f(float %a, float %b, i8 %n, ptr %p) {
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
  %z = zext i8 %n to i128
  %s = shl i128 %z, 64
  %first = bitcast i128 %s to ppc_fp128
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %j, %loop ]
  %x = phi ppc_fp128 [ %first, %entry ], [ %y, %loop ]
  %y = fneg ppc_fp128 %x
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, %n
  br i1 %more, label %loop, label %done
done:
  %w = bitcast ppc_fp128 %y to i128
  %e = and i128 %w, 9218868437227405312
  %zero = icmp eq i128 %e, 0
  %cut = and i128 %w, -170141183460469231713240559642174554113
  %r = select i1 %zero, i128 %cut, i128 %w
  ret i128 %r
}
