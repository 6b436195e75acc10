; EXPECT: correct
; WHY: The result is the same for every address that is allowed.
define i1 @f(ptr nonnull %p) {
  %c = icmp eq ptr %p, null
  ret i1 %c
}
