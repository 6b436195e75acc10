; EXPECT: correct unknown
; WHY: LangRef, memory: where log sets errno the source is undefined, so the attribute may be dropped.
declare double @log(double)

define double @src(double %x) memory(none) {
  %r = call double @log(double %x)
  ret double %r
}

define double @tgt(double %x) {
  %r = call double @log(double %x)
  ret double %r
}
