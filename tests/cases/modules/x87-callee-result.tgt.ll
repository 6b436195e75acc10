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
  %e = and i80 %r, 604444463063240877801472
  %zero = icmp eq i80 %e, 0
  %set = or i80 %r, 9223372036854775808
  %s = select i1 %zero, i80 %r, i80 %set
  ret i80 %s
}
