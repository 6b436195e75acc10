; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, allocalign: the result is aligned as that argument says.
declare ptr @g(i64)

define float @src() {
  %p = call ptr @g(i64 allocalign 16)
  %n = ptrtoint ptr %p to i1
  %r = uitofp i1 %n to float
  ret float %r
}

define float @tgt() {
  %p = call ptr @g(i64 allocalign 16)
  ret float 0.0
}
