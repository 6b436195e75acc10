declare ptr @g(ptr captures(ret: address)) memory(none) nounwind willreturn
define ptr @f(ptr captures(none) %p) {
  %r = call ptr @g(ptr %p)
  ret ptr %r
}
