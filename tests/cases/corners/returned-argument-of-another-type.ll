; EXPECT: correct
; WHY: A `returned` parameter and the result need only be "valid operands for the bitcast instruction".
declare <4 x i16> @same(<2 x i32> returned)
define <4 x i16> @src(<2 x i32> noundef %v) {
  %r = call <4 x i16> @same(<2 x i32> %v)
  ret <4 x i16> %r
}
define <4 x i16> @tgt(<2 x i32> noundef %v) {
  %r = call <4 x i16> @same(<2 x i32> %v)
  %b = bitcast <2 x i32> %v to <4 x i16>
  ret <4 x i16> %b
}
