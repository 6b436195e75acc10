; EXPECT: correct allowed unknown unsupported
; WHY: Nothing says what a call of a variable does.
@a = global float 0.0

define float @src() {
  call void @a()
  ret float 1.0
}

define float @tgt() {
  ret float 2.0
}
