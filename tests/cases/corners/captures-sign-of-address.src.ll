; EXPECT: incorrect unknown
; WHY: A call captures "any information about the address", and the result is its top bit.
define i1 @f(ptr nonnull %p) {
  %c = icmp slt ptr %p, null
  ret i1 %c
}
