; EXPECT: correct unknown
; WHY: Nothing calls @f, so `ipsccp` empties it.
define internal void @f(ptr %x) {
  store i32 0, ptr %x, align 4
  ret void
}
