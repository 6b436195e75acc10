; EXPECT: correct
; WHY: undef may be any pointer, %p included, and instsimplify makes this very fold.
define ptr @src(i1 %c, ptr noundef %p) {
  %r = select i1 %c, ptr %p, ptr undef
  ret ptr %r
}
define ptr @tgt(i1 %c, ptr noundef %p) {
  ret ptr %p
}
