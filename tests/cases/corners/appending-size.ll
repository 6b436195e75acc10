; EXPECT: incorrect
; WHY: Linking appends the arrays of other modules to @ap, so the load may be in bounds.
@ap = appending constant [1 x i32] [i32 1]
define i32 @src() {
  %r = load i32, ptr getelementptr (i8, ptr @ap, i64 4)
  ret i32 %r
}
define i32 @tgt() {
  ret i32 0
}
