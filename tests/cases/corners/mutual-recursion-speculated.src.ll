; EXPECT: incorrect unknown
; WHY: The target recurses for ever where the source returns.
define i1 @odd(i32 noundef %n) speculatable memory(none) nounwind willreturn {
  %z = icmp eq i32 %n, 0
  %m = sub i32 %n, 1
  br i1 %z, label %a, label %b
a:
  ret i1 false
b:
  %r = call i1 @f(i32 %m)
  ret i1 %r
}
define i1 @f(i32 noundef %n) speculatable memory(none) nounwind willreturn {
  %z = icmp eq i32 %n, 0
  %m = sub i32 %n, 1
  br i1 %z, label %a, label %b
a:
  ret i1 true
b:
  %r = call i1 @odd(i32 %m)
  ret i1 %r }
