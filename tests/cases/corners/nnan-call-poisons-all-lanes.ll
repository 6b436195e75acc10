; EXPECT: incorrect
; WHY: The elements of a vector are poison each by itself, so a NaN in one lane of an `nnan` call excuses nothing in another.
define <2 x float> @same(<2 x float> %v) {
  ret <2 x float> %v
}
define float @src() {
  %v = call nnan <2 x float> @same(<2 x float> <float 0x7FF8000000000000, float 1.0>)
  %r = extractelement <2 x float> %v, i32 1
  ret float %r
}
define float @tgt() {
  ret float 2.0
}
