; EXPECT: correct unknown
; WHY: "Optimization attributes can also be freely dropped."
declare ptr @g(ptr)
define ptr @f(ptr noundef %p) {
  %r = call ptr @g(ptr returned %p)
  ret ptr %r
}
