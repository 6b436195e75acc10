; EXPECT: correct allowed unknown unsupported
; WHY: A source that is always undefined allows any target.
define i8 @src(i8 zeroext %x) {
  unreachable
}

define i8 @tgt(i8 %x) {
  ret i8 %x
}
