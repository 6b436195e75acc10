; EXPECT: correct unknown
; WHY: A load "returns the value composed of the series of bytes it read", so each field is undef by itself. SROA does this to a struct passed by value.
define i16 @src(i16 %x) {
  %a = alloca { i8, i8 }, align 2
  store i16 %x, ptr %a
  %r = load i16, ptr %a
  ret i16 %r
}

define i16 @tgt(i16 %x) {
  %low = and i16 %x, 255
  %high = and i16 %x, -256
  %r = or i16 %low, %high
  ret i16 %r
}
