; EXPECT: incorrect unknown
; WHY: The callee's result may hold the address, and is returned.
declare ptr @g(ptr captures(ret: address)) memory(none) nounwind willreturn
define ptr @f(ptr %p) {
  %r = call ptr @g(ptr %p)
  ret ptr %r
}
