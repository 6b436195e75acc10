; EXPECT: correct unknown unsupported
; WHY: LangRef: unwritten bytes of the range get undef on return, which is what the source stores. opt -passes=instcombine makes this change.

define void @src(ptr initializes((0,4)) %p) {
  store i16 1, ptr %p
  %q = getelementptr i8, ptr %p, i64 2
  store i16 undef, ptr %q
  ret void
}
define void @tgt(ptr initializes((0,4)) %p) {
  store i16 1, ptr %p
  ret void
}
