; EXPECT: unknown
; WHY: With %x the set {1, 2} the source is defined; the target passes undef to a noundef parameter.
declare void @g(i8 )
define void @f(i8 %x) {
  %fr = and i8 %x, 1
  %c = udiv i8 1, %x
  call void @g(i8 %x)
  ret void
}
