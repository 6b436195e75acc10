; EXPECT: correct
; WHY: The padding of a constant is zero (docs/semantics.md), and opt folds this load to 0.
@v3 = constant <3 x i32> <i32 1, i32 2, i32 3>
define i32 @src() {
  %r = load i32, ptr getelementptr (i8, ptr @v3, i64 12)
  ret i32 %r
}
define i32 @tgt() {
  ret i32 0
}
