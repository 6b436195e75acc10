declare i32 @g(i32) memory(none) nounwind willreturn
define i32 @f(i32 %x) {
  %y = freeze i32 %x
  %r = call i32 @g(i32 %x)
  ret i32 %r
}
