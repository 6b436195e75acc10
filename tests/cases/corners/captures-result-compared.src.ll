; EXPECT: incorrect unknown
; WHY: The callee may return the parameter, which is then compared with another pointer.
declare ptr @g(ptr captures(ret: address, provenance)) memory(none) nounwind willreturn
declare ptr @h()
define i1 @f(ptr %p) {
  %q = call ptr @h()
  %r = call ptr @g(ptr %p)
  %c = icmp eq ptr %r, %q
  ret i1 %c
}
