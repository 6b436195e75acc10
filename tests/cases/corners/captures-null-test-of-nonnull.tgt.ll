define i1 @f(ptr captures(none) nonnull %p) {
  %c = icmp eq ptr %p, null
  ret i1 %c
}
