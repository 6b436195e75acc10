; EXPECT: incorrect
; WHY: `returned` needs only types that can be bitcast, and the result is not the argument.
define <2 x i16> @f(<4 x i8> noundef %p) {
  ret <2 x i16> zeroinitializer
}
