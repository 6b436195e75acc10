; EXPECT: unknown
; WHY: Address space 7 is `ni`, whose pointers have an unstable representation: two ptrtoint of one pointer need not give the same value. So the target may return other than 0.
target datalayout = "A5-G1-P2-p5:32:32-ni:7"
define i64 @src(ptr addrspace(7) noundef %p) {
  ret i64 0
}
define i64 @tgt(ptr addrspace(7) noundef %p) {
  %a = ptrtoint ptr addrspace(7) %p to i64
  %b = ptrtoint ptr addrspace(7) %p to i64
  %r = sub i64 %a, %b
  ret i64 %r
}
