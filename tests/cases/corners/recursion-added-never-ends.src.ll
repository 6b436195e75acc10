; EXPECT: unknown
; WHY: The source returns 0; the target calls itself for ever, against its `willreturn`.
define i8 @f(i8 noundef %x) memory(none) nounwind willreturn speculatable {
  ret i8 0
}
