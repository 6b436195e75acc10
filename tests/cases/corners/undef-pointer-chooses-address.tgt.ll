@a = global i8 0
@b = global i8 0
define i8 @f(ptr %p) {
  %c = icmp eq ptr %p, null
  %z = select i1 %c, i8 1, i8 2
  %np = udiv i8 1, %z
  %s = select i1 %c, ptr @a, ptr @b
  %r = load i8, ptr %s
  ret i8 %r
}
