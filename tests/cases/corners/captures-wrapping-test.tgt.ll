define i1 @f(ptr captures(none) %p, i64 %n) {
  %q = getelementptr i8, ptr %p, i64 %n
  %c = icmp ult ptr %q, %p
  ret i1 %c
}
