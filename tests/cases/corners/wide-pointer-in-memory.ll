; EXPECT: unknown
; WHY: The source copies a pointer of 16 bytes; the target zeroes the upper 8. Any input whose upper bytes are not zero differs.
target datalayout = "p1:128:128-p2:32:32"
define void @src(ptr noalias %p, ptr noalias %q) {
  %v = load ptr addrspace(1), ptr %p
  store ptr addrspace(1) %v, ptr %q
  ret void
}
define void @tgt(ptr noalias %p, ptr noalias %q) {
  %v = load i64, ptr %p
  %z = zext i64 %v to i128
  store i128 %z, ptr %q
  ret void
}
