; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, noalias: the result is a new object, and so not the variable.
@a = global float 0.0
declare ptr @g()

define float @src() {
  %p = call noalias ptr @g()
  %e = icmp eq ptr %p, @a
  %r = select i1 %e, float 1.0, float 2.0
  ret float %r
}

define float @tgt() {
  %p = call noalias ptr @g()
  ret float 2.0
}
