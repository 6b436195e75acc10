declare i8 @r(i8) memory(none) nounwind willreturn
define i8 @f(i8 noundef %x) {
  %u = or i8 undef, 1
  %z = freeze i8 %u
  %a = call i8 @r(i8 %u)
  ret i8 %a
}
