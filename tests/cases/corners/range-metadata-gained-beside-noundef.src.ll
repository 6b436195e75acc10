; EXPECT: incorrect
; WHY: A result outside its `!range` is poison, which `noundef` makes undefined behaviour.
declare i8 @g()
define i8 @f() {
  %r = call noundef i8 @g()
  ret i8 0
}
