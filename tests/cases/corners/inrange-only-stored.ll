; EXPECT: incorrect
; WHY: An address with inrange that is only stored, as that of a vtable is, excuses nothing.
@a = constant [3 x float] zeroinitializer, align 4

define float @src(ptr %p, float %x) {
  store ptr getelementptr inbounds inrange(0, 4) (i8, ptr @a, i64 4), ptr %p
  %r = fadd float %x, 0.0
  ret float %r
}

define float @tgt(ptr %p, float %x) {
  store ptr getelementptr inbounds inrange(0, 4) (i8, ptr @a, i64 4), ptr %p
  ret float %x
}
