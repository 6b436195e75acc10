; EXPECT: incorrect
; WHY: If @r returns `sub %a, %a`, the source returns 0 and the target anything; if it branches on its argument, only the target is undefined.
declare i8 @r(i8) memory(none) nounwind willreturn
define i8 @f(i8 noundef %x) {
  %u = or i8 undef, 1
  %z = freeze i8 %u
  %a = call i8 @r(i8 %z)
  ret i8 %a
}
