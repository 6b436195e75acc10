; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, inrange: a load outside the range is undefined, whatever its type.
@a = constant [3 x float] [float 1.0, float 2.0, float 3.0], align 4

define float @src(i64 %i) {
  %p = getelementptr float, ptr getelementptr inbounds inrange(0, 4) (i8, ptr @a, i64 4), i64 %i
  %v = load float, ptr %p
  ret float %v
}

define float @tgt(i64 %i) {
  ret float 2.0
}
