; EXPECT: incorrect
; WHY: With %x undef the target can see 0 in the icmp and 127 in the add, and returns poison; the source returns 0 or 1.
define i8 @f(i8 %x) {
  %c = icmp ne i8 %x, 127
  %r = select i1 %c, i8 0, i8 1
  ret i8 %r
}
