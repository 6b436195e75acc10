; EXPECT: incorrect
; WHY: Where %x is undef the source gives 0 or one frozen value, and the target any value at each use.
define i32 @f(i32 %x) {
  %z = freeze i32 poison
  %c = icmp eq i32 %x, 0
  %r = select i1 %c, i32 0, i32 %z
  ret i32 %r }
