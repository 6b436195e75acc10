; EXPECT: incorrect unknown
; WHY: The result tells whether the address is null.
define i1 @f(ptr dereferenceable_or_null(4) %p) {
  %c = icmp eq ptr %p, null
  ret i1 %c
}
