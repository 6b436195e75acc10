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
  %e = and i80 %r, 604444463063240877801472
  %zero = icmp eq i80 %e, 0
  %set = or i80 %r, 9223372036854775808
  %s = select i1 %zero, i80 %r, i80 %set
  ret i80 %s
}
define i80 @f(i80 %bits) {
  %x = bitcast i80 %bits to x86_fp80
  %r = call i80 @g(x86_fp80 %x)
  ret i80 %r
}
