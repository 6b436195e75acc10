; EXPECT: incorrect unknown
; WHY: A call captures "any information about the address", and the result tells whether it is `-%n`.
define i1 @f(ptr %p, i64 %n) {
  %q = getelementptr i8, ptr %p, i64 %n
  %c = icmp eq ptr %q, null
  ret i1 %c
}
