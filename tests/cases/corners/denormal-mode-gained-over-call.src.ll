; EXPECT: incorrect unknown
; WHY: The attribute says what "may be assumed", in a `dynamic` callee too.
declare float @g(float)
define float @f(float noundef %x) {
  %r = call float @g(float %x)
  ret float %r
}
