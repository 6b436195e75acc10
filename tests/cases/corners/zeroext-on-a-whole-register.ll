; EXPECT: unknown
; WHY: LangRef, zeroext: it extends as far as the ABI requires, which for an i64 may be not at all.
define i64 @src(i64 zeroext %x) {
  ret i64 %x
}

define i64 @tgt(i64 %x) {
  ret i64 %x
}
