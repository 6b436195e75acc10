define i1 @f(ptr nonnull captures(none) %p) {
  %c = icmp slt ptr %p, null
  ret i1 %c
}
