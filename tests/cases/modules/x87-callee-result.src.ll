; EXPECT: incorrect
; WHY: An `x86_fp80` is returned with all its bits, so the integer bit of an unnormal number is still clear in the caller.
; OPTIONS: --disable-undef-input
define x86_fp80 @g(i80 %bits) {
entry:
  br label %spin
spin:
  %i = phi i8 [ 0, %entry ], [ %j, %spin ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %spin, label %done
done:
  %x = bitcast i80 %bits to x86_fp80
  ret x86_fp80 %x
}
define i80 @f(i80 %bits) {
  %y = call x86_fp80 @g(i80 %bits)
  %r = bitcast x86_fp80 %y to i80
  ret i80 %r
}
