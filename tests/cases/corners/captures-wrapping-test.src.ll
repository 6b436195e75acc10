; EXPECT: incorrect unknown
; WHY: A call captures "any information about the address", and the result tells whether it is near the end of memory.
define i1 @f(ptr %p, i64 %n) {
  %q = getelementptr i8, ptr %p, i64 %n
  %c = icmp ult ptr %q, %p
  ret i1 %c
}
