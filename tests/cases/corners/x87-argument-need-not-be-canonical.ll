; EXPECT: incorrect
; WHY: An argument may have any bits, which `bitcast` shows.
define i1 @src(x86_fp80 noundef %x)  {
  %b = bitcast x86_fp80 %x to i80
  %r = icmp eq i80 %b, 18446744073709551616
  ret i1 %r
}
define i1 @tgt(x86_fp80 noundef %x)  {
  ret i1 false
}
