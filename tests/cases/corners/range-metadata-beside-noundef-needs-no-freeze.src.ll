; EXPECT: correct
; WHY: A `noundef` result is never poison, whatever its `!range`.
declare i8 @g()
define i8 @f() {
  %r = call noundef i8 @g(), !range !0
  %z = freeze i8 %r
  ret i8 %z
}
!0 = !{i8 0, i8 2}
