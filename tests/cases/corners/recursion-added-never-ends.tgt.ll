define i8 @f(i8 noundef %x) memory(none) nounwind willreturn speculatable {
  %a = call i8 @f(i8 %x)
  ret i8 0
}
