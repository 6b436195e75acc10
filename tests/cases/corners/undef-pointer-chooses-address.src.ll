; EXPECT: incorrect
; WHY: With %p undef the source loads both globals; the target loads through an undef pointer, which is undefined. The udiv only makes a poison %p undefined.
@a = global i8 0
@b = global i8 0
define i8 @f(ptr %p) {
  %c = icmp eq ptr %p, null
  %z = select i1 %c, i8 1, i8 2
  %np = udiv i8 1, %z
  %x = load i8, ptr @a
  %y = load i8, ptr @b
  %r = select i1 %c, i8 %x, i8 %y
  ret i8 %r
}
