; EXPECT: incorrect
; WHY: The target clears one of the two doubles of the `ppc_fp128` that it returns.
; OPTIONS: --disable-undef-input
define ppc_fp128 @f(i128 %a, i128 %b, i8 %n) {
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
  %o = or i128 %a, %b
  %d = and i128 %a, %b
  %w = sub i128 %o, %d
  %y = bitcast i128 %w to ppc_fp128
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %j, %loop ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret ppc_fp128 %y
}
