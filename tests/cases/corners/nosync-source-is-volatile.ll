; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, nosync: a volatile access may synchronise, which is undefined here.
define float @src(ptr %p) nosync {
  store volatile float 1.0, ptr %p
  ret float 1.0
}

define float @tgt(ptr %p) nosync {
  store volatile float 1.0, ptr %p
  ret float 2.0
}
