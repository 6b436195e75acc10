; EXPECT: incorrect
; WHY: An `x86_fp80` is passed with all its bits, so the integer bit of an unnormal number is still clear in the callee.
; OPTIONS: --disable-undef-input
define i80 @g(x86_fp80 %y) {
entry:
  br label %spin
spin:
  %i = phi i8 [ 0, %entry ], [ %j, %spin ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %spin, label %done
done:
  %r = bitcast x86_fp80 %y to i80
  ret i80 %r
}
define i80 @f(i80 %bits) {
  %x = bitcast i80 %bits to x86_fp80
  %r = call i80 @g(x86_fp80 %x)
  ret i80 %r
}
