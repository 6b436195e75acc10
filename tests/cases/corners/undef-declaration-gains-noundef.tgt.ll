declare void @g(i8 noundef)
define void @f(i8 %x) {
  %fr = and i8 %x, 1
  %c = udiv i8 1, %x
  call void @g(i8 %x)
  ret void
}
