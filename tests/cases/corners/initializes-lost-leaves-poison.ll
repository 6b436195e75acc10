; EXPECT: incorrect unknown
; WHY: LangRef: unwritten bytes of the range get undef on return. Without the attribute they may still be poison.

define void @src(ptr initializes((0,4)) %p) {
  store i16 1, ptr %p
  ret void
}
define void @tgt(ptr %p) {
  store i16 1, ptr %p
  ret void
}
