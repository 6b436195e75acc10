define internal i8 @g(i8 %x) speculatable memory(none) nounwind willreturn {
  %r = udiv i8 1, %x
  ret i8 %r
}
define i8 @f(i1 noundef %c, i8 noundef %x) {
e:
  %r = call i8 @g(i8 %x)
  br i1 %c, label %a, label %b
a:
  ret i8 %r
b:
  ret i8 0
}
