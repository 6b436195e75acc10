; EXPECT: incorrect unknown
; WHY: A location that an `!invariant.load` reads holds the same value at all points where it is dereferenceable.
; WITNESS: %i = 0
define i8 @src(ptr noalias noundef writable dereferenceable(2) %p, i1 noundef %i) {
  %v = load i8, ptr %p, !invariant.load !0
  ret i8 %v
}
define i8 @tgt(ptr noalias noundef writable dereferenceable(2) %p, i1 noundef %i) {
  %v = load i8, ptr %p, !invariant.load !0
  %z = zext i1 %i to i64
  %q = getelementptr inbounds i8, ptr %p, i64 %z
  %old = load i8, ptr %q
  store i8 7, ptr %q
  store i8 %old, ptr %q
  ret i8 %v
}
!0 = !{}
