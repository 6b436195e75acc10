declare i32 @g(i32) convergent memory(none) nounwind willreturn
define i32 @f(i32 noundef %x) convergent nosync {
  %r = call i32 @g(i32 %x)
  ret i32 %r
}
