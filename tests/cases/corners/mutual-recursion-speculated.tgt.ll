define i1 @odd(i32 noundef %n) speculatable memory(none) nounwind willreturn {
  %z = icmp eq i32 %n, 0
  %m = sub i32 %n, 1
  %r = call i1 @f(i32 %m)
  %s = select i1 %z, i1 false, i1 %r
  ret i1 %s
}
define i1 @f(i32 noundef %n) speculatable memory(none) nounwind willreturn {
  %z = icmp eq i32 %n, 0
  %m = sub i32 %n, 1
  %r = call i1 @odd(i32 %m)
  %s = select i1 %z, i1 true, i1 %r
  ret i1 %s }
