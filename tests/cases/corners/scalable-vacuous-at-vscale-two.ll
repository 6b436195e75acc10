; EXPECT: incorrect
; WHY: At vscale 1 the divisor is <1> and the source is defined, so it is not vacuous and `unreachable` is wrong.
define void @src(<vscale x 1 x i8> %v) {
  %a = insertelement <vscale x 1 x i8> zeroinitializer, i8 1, i32 0
  %r = udiv <vscale x 1 x i8> %v, %a
  ret void
}
define void @tgt(<vscale x 1 x i8> %v) {
  unreachable
}
