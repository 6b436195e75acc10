; EXPECT: incorrect
; WHY: A `noalias byval` parameter holds the caller's bytes. With *p = 1 the source gives 1.
define i8 @src(ptr noalias byval(i8) %p) {
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt(ptr noalias byval(i8) %p) {
  ret i8 0
}
