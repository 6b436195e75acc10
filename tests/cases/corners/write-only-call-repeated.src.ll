; EXPECT: correct allowed unknown unsupported
; WHY: A call that reads nothing does the same again.
declare void @k(ptr) #0
define void @f(ptr %q) {
  call void @k(ptr %q)
  call void @k(ptr %q)
  ret void
}
attributes #0 = { memory(argmem: write) }
