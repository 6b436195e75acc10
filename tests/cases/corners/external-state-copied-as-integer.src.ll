; EXPECT: incorrect unknown
; WHY: An integer load and store "may drop the external state".
target datalayout = "pe1:64:64"
define void @f(ptr %p, ptr %q) {
  %v = load ptr addrspace(1), ptr %p, align 8
  store ptr addrspace(1) %v, ptr %q, align 8
  ret void
}
