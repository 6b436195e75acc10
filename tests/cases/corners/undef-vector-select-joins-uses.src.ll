; EXPECT: incorrect
; WHY: With %x undef the source returns 0 or -1; the target may return 255.
define i16 @f(i1 %x) {
  %r = sext i1 %x to i16
  ret i16 %r
}
